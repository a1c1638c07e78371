// How one model at one endpoint wants a request: its provider's row, corrected by what it has refused.
// A refusal is read by its shape, so a model that came out yesterday is served too.
import type { ModelErrorKind } from '../agent/model';
import type { Fields } from '../text/json';
import type { Address } from './address';
import type { Failure } from './failure';
import { THINKING_LEVELS, type Api, type Echo, type Thinking } from './providers';
import { bearer, type Wire } from './wire';
import { chat } from './wires/chat';
import { messages } from './wires/messages';
import { responses } from './wires/responses';

const WIRES: Record<Api, Wire> = { chat, responses, messages };

/** What the settings ask for. */
export interface Wish {
  model: string;
  api?: Api | 'auto';
  thinking?: Thinking;
}

/** What refusals have taught. It is stored. */
export interface Lessons {
  api?: Api;
  echo?: Echo;
  outputLimit?: number;
  /** It takes the key only in `Authorization`, whatever the wire. */
  wantsBearer?: true;
  /** It takes tools only with thinking off. */
  toolsForbidThinking?: true;
  /** Wires, optional fields, and forms of thinking levels. */
  refused?: string[];
}

/** The fields that a request can do without, each with the words by which a refusal names it. */
const OPTIONAL_FIELDS = {
  stream_options: /stream_options/,
  tool_stream: /tool_stream/,
  cache_control: /cache_control/,
  prompt_cache_key: /prompt_cache_key/,
  include: /\binclude\b|encrypted content is not supported/i,
  summary: /summar(y|ies)/i,
  display: /display/,
  max_tokens: /max_tokens|output tokens/,
};

const UNWANTED =
  /unsupported|not support|unknown|unrecognized|not permitted|not allowed|extra_forbidden|unexpected/i;
const ABOUT_THINKING = /thinking|reasoning|effort|output_config|type=enabled|思考/i;

export class Dialect {
  readonly api: Api;
  readonly wire: Wire;

  constructor(
    private readonly address: Address,
    private readonly wish: Wish,
    readonly lessons: Lessons = {},
  ) {
    this.api = wish.api === undefined || wish.api === 'auto' ? (lessons.api ?? address.api) : wish.api;
    this.wire = WIRES[this.api];
  }

  get echo(): Echo {
    return this.lessons.echo ?? (this.api === 'chat' ? this.address.provider.echo : 'own');
  }

  /** The levels that can be chosen, as far as is known. */
  get levels(): Thinking[] {
    if (this.lessons.toolsForbidThinking) return ['off'];
    return THINKING_LEVELS.filter((level) => level === 'default' || this.formOf(level));
  }

  /** The level that is sent. */
  get level(): Thinking {
    const { levels } = this;
    return levels.find((level) => level === this.wish.thinking) ?? levels[0] ?? 'default';
  }

  headers(key: string | undefined): Record<string, string> {
    return { ...this.wire.headers(key), ...(this.lessons.wantsBearer && bearer(key)) };
  }

  /** A request's fields beside the conversation. Any limit on output among them is at most `outputLimit`. */
  fields(conversation: string | undefined, outputLimit: number): Fields {
    const usual = this.wire.fields(this.address.provider, this.wish.model, conversation);
    const limit = Math.min(outputLimit, this.lessons.outputLimit ?? Infinity);
    const written = JSON.stringify({ ...usual, ...this.formOf(this.level) }, (name, value: unknown) => {
      if (this.refuses(name)) return undefined;
      return name === 'max_tokens' ? Math.min(Number(value), limit) : value;
    });
    return JSON.parse(written) as Fields;
  }

  /**
   * The dialect that a refusal of these fields asks for; undefined when it is about something else. It is a
   * guess until the endpoint has accepted a request in it. `accepted` is the last that it has.
   */
  after({ kind, details: { body = '' } }: Failure, sent: Fields, accepted: Dialect): Dialect | undefined {
    // Gateways refuse a wire that they lack in all kinds of ways.
    const onTrial = this.api !== 'chat' && this.api !== accepted.api;
    const lacksWire = onTrial && !['rate-limit', 'context', 'balance'].includes(kind);

    const lesson =
      this.otherWire(kind, body) ??
      (kind === 'key' ? this.otherHeaders(body) : undefined) ??
      (kind === 'request' ? this.otherFields(body, sent) : undefined) ??
      (lacksWire ? this.backToChat() : undefined);
    return lesson && new Dialect(this.address, this.wish, { ...this.lessons, ...lesson });
  }

  private otherWire(kind: ModelErrorKind, refusal: string): Lessons | undefined {
    if ((this.wish.api ?? 'auto') !== 'auto') return undefined;
    if (this.api === 'responses') {
      // A key may be restricted to Chat Completions, and some models are served only there.
      const lacking = kind === 'endpoint' || /api\.responses|not supported.*Responses API/i.test(refusal);
      return lacking ? this.backToChat() : undefined;
    }

    const named = /v1\/responses|Responses API/i.test(refusal) && 'responses';
    const api = named || (kind === 'endpoint' && /\/anthropic\b/.test(this.address.url) && 'messages');
    return api && this.api === 'chat' && !this.refuses(api)
      ? { api, toolsForbidThinking: undefined }
      : undefined;
  }

  private backToChat(): Lessons {
    return { api: 'chat', ...this.refuse(this.api) };
  }

  private otherHeaders(refusal: string): Lessons | undefined {
    const missed = this.api === 'messages' && /authorization|bearer|authentication header/i.test(refusal);
    return missed && !this.lessons.wantsBearer ? { wantsBearer: true } : undefined;
  }

  private otherFields(refusal: string, sent: Fields): Lessons | undefined {
    if (this.api === 'chat' && /Function tools with reasoning_effort/.test(refusal)) {
      return this.lessons.toolsForbidThinking ? undefined : { toolsForbidThinking: true };
    }
    if (/(reasoning_content|reasoning_text|thinking).*(passed back|is missing)/.test(refusal)) {
      return this.echo === 'own' ? { echo: 'always' } : undefined;
    }
    if (UNWANTED.test(refusal) && /reasoning_content|property 'reasoning['_](?!effort)/.test(refusal)) {
      return this.echo === 'never' ? undefined : { echo: 'never' };
    }
    if (refusesReasoning(refusal)) return undefined;

    const written = JSON.stringify(sent);
    const [field] =
      Object.entries(OPTIONAL_FIELDS).find(
        ([name, words]) => written.includes(`"${name}"`) && words.test(refusal),
      ) ?? [];
    const outputLimit = field === 'max_tokens' && limitIn(refusal, Number(sent.max_tokens));
    if (outputLimit) return { outputLimit };
    if (field && !(field === 'max_tokens' && this.api === 'messages')) return this.refuse(field);

    const form = this.formOf(this.level);
    return form && ABOUT_THINKING.test(refusal) ? this.refuse(JSON.stringify(form)) : undefined;
  }

  private formOf(level: Thinking): Fields | undefined {
    if (this.lessons.toolsForbidThinking) return { reasoning_effort: 'none' };
    const forms = this.wire.thinking(this.address.provider, this.wish.model)[level];
    return forms?.find((form) => !this.refuses(JSON.stringify(form)));
  }

  private refuses(name: string): boolean {
    return this.lessons.refused?.includes(name) ?? false;
  }

  private refuse(name: string): Lessons {
    return { refused: [...(this.lessons.refused ?? []), name] };
  }
}

/** The largest number below the limit that was sent. Shorter ones are statuses, and longer ones dates. */
function limitIn(refusal: string, sent: number): number | undefined {
  const named = (refusal.match(/(?<![\w.-])\d{4,6}(?![\w-])/g) ?? [])
    .map(Number)
    .filter((each) => each < sent);
  return named.length > 0 ? Math.max(...named) : undefined;
}

/** The signed or encrypted reasoning of earlier replies is not taken back. */
export function refusesReasoning(refusal: string): boolean {
  return /signature|invalid_encrypted_content|could not be (verified|decrypted)|item (with id )?'|redacted_thinking/i.test(
    refusal,
  );
}

export function refusesImages(refusal: string): boolean {
  return (
    /image_url|input_image|image input|vision|multimodal|support images?|variant `image`/i.test(refusal) &&
    !/too large|size/i.test(refusal)
  );
}

/** The context window that an overflow message names. */
export function windowIn(refusal: string): number | undefined {
  const named =
    /(?:maximum (?:context|prompt) length is|configured limit of|context size \(|token limit:|should be \[1,|max_seq_len \(|context length of only|tokens allowed \(|tokens >|context limit: \d+ \+ \d+ >) ?(\d{3,})/.exec(
      refusal,
    );
  return named ? Number(named[1]) : undefined;
}
