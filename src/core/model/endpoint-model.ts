import { t } from '@vscode/l10n';
import type { Model, ModelEvent, ModelRequest, ModelTraits } from '../agent/model';
import type { Reply, Usage } from '../conversation/entries';
import type { AssistantMessage } from '../conversation/message';
import { parseAddress, parseKey } from './address';
import { obtainReply } from './attempts';
import { findCallMarkup } from './call-markup';
import { findTraits, listModels, type Findings, type ListedModel } from './catalog';
import { Dialect, refusesImages, refusesReasoning, windowIn, type Lessons, type Wish } from './dialect';
import type { Draft } from './draft';
import { Failure } from './failure';
import { costOf, type Price } from './providers';
import { streamReply } from './stream';
import { Transport } from './transport';
import { fit, type FittedRequest } from './wire';

export interface EndpointOptions extends Wish {
  baseUrl: string;
  apiKey?: string;
  /** These two overrule what the provider says. */
  contextWindow?: number;
  price?: Price;
  /** What this model's refusals taught earlier. */
  lessons?: Lessons;
  /** Called when `traits()`, `warning()` or `dialect` may have changed. */
  onLearn?: () => void;
}

/** A look at the model list is a side matter, and must not hold a connection for ever. */
const LEARN_TIMEOUT_MS = 10_000;
/** Once at the start and after each of the first replies; an endpoint that has not told by then never will. */
const MAX_LOOKS = 3;
/** The prompt, the tools and two files of ordinary size need about this much. */
const USEFUL_WINDOW = 16_384;
/** More than any real endpoint needs, so that two corrections which undo each other still end. */
const MAX_CORRECTIONS = 8;

/** A model behind a URL, on any wire. The constructor throws a ModelError for a bad URL or key. */
export class EndpointModel implements Model {
  readonly origin: Reply['origin'];
  /** That of the last request which the endpoint accepted. */
  dialect: Dialect;

  private readonly transport: Transport;
  private readonly refusedReasoning = new Set<string>();
  private found: Findings = {};
  private looks = 0;
  private looking: Promise<void> | undefined;

  constructor(
    private readonly options: EndpointOptions,
    address = parseAddress(options.baseUrl),
  ) {
    this.origin = { endpoint: address.url, model: options.model };
    this.transport = new Transport(address, parseKey(options.apiKey ?? ''));
    this.dialect = new Dialect(address, options, options.lessons);
  }

  traits(): ModelTraits {
    return {
      contextWindow: this.options.contextWindow ?? this.found.contextWindow,
      images: this.found.images,
    };
  }

  /** For the user, when the server will lose part of an ordinary conversation without saying so. */
  warning(): string | undefined {
    const { truncates, contextWindow = Infinity } = this.found;
    if (!truncates || contextWindow >= USEFUL_WINDOW) return undefined;
    return t(
      'Ollama gives this model a context of only {0} tokens, and silently drops what does not fit. Restart Ollama with OLLAMA_CONTEXT_LENGTH set to {1} or more.',
      contextWindow,
      USEFUL_WINDOW,
    );
  }

  /** Asks the endpoint for the model's traits, once. Never rejects. */
  learn(): Promise<void> {
    return (this.looking ??= this.look());
  }

  /** The endpoint's models. */
  list(signal: AbortSignal): Promise<ListedModel[]> {
    return listModels(this.transport, this.dialect, signal);
  }

  async reply(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    const reply = await obtainReply((...args) => this.ask(...args, signal), request, onEvent, signal);
    // A local server knows its window only once the model is loaded, and Ollama's changes when it restarts.
    const unknown = this.found.contextWindow === undefined && this.looks < MAX_LOOKS;
    if (unknown || this.found.truncates) this.looking = this.look();
    return reply;
  }

  /** Sends the request again for as long as a refusal shows how to write it better. */
  private async ask(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    let { dialect } = this;
    for (let corrections = 0; ; corrections++) {
      const { provider } = this.transport.address;
      const fitted = this.fit(request, dialect);
      const fields = dialect.fields(request.conversation, this.outputLimit());
      const written = dialect.wire.write(fitted, { provider, echo: dialect.echo, fields });
      const body = { model: this.origin.model, stream: true, ...written };
      const draft = dialect.wire.draft((piece) => {
        this.adopt(dialect);
        onEvent(piece);
      });

      try {
        await streamReply(this.transport.post(dialect, body), draft, onEvent, signal);
        this.adopt(dialect);
        return this.finish(draft, fitted, dialect);
      } catch (error) {
        if (!(error instanceof Failure) || signal.aborted) throw error;
        const learnt = this.learnFrom(error, request);
        // The window that an overflow named may only have been too small for the limit on output.
        const lowered = error.kind === 'context' && Number(fields.max_tokens) > this.outputLimit();
        const next = learnt || lowered ? dialect : dialect.after(error, fields, this.dialect);
        if (!next || draft.text || draft.reasoning || corrections === MAX_CORRECTIONS) throw error;
        dialect = next;
      }
    }
  }

  private fit(request: ModelRequest, { api }: Dialect): FittedRequest {
    return fit(request, {
      origin: this.origin,
      api: api === 'chat' ? undefined : api,
      images: this.found.images ?? true,
      callId: this.transport.address.provider.callId,
      refuses: (reply) => this.refusedReasoning.size > 0 && this.refusedReasoning.has(reasoningOf(reply)),
    });
  }

  /** Many servers count the limit on output against the window, so it must leave most of that to the input. */
  private outputLimit(): number {
    const { contextWindow = Infinity } = this.traits();
    return Math.min(this.found.outputLimit ?? Infinity, Math.floor(contextWindow / 4));
  }

  private finish(draft: Draft, { messages, tools, prefix }: FittedRequest, { api }: Dialect): Reply {
    const calls = draft.end();
    const { reasoning, usage, billed, cutByLength } = draft;
    const text = calls.length > 0 || draft.text.trim() ? draft.text : markupIn(reasoning, tools);

    // Claude may have nothing to add to a tool's result. To a user's message, silence is no answer.
    const hadItsSay =
      api === 'messages' && (messages.at(-1)?.role === 'tool' || draft.finishReason === 'stop_sequence');
    if (calls.length === 0 && !text.trim() && !cutByLength && !hadItsSay) {
      throw new Failure(
        'stream',
        t('The model at {0} sent an empty reply. Retry, or choose another model.', this.origin.endpoint),
      );
    }

    const opaque = { ...draft.opaque, ...(draft.signed && { prefix: prefix() }) };
    return {
      text,
      reasoning,
      calls,
      finish: cutByLength ? 'length' : 'complete',
      origin: this.origin,
      ...(Object.keys(opaque).length > 0 && { opaque }),
      ...(usage && { usage: this.priced(usage, billed) }),
    };
  }

  /** True when the refusal changed what the model is sent of the conversation. */
  private learnFrom({ kind, details: { body = '' } }: Failure, { messages }: ModelRequest): boolean {
    if (kind === 'context') {
      this.remember({ contextWindow: windowIn(body) });
      return false;
    }

    if (refusesReasoning(body)) {
      const before = this.refusedReasoning.size;
      for (const message of messages) {
        if (message.role === 'assistant' && message.opaque) this.refusedReasoning.add(reasoningOf(message));
      }
      return this.refusedReasoning.size > before;
    }

    const hasImages = messages.some((each) => 'images' in each && each.images?.length);
    if (!hasImages || this.found.images !== undefined || !refusesImages(body)) return false;
    this.remember({ images: false });
    // Old images can be left out, but a question about a new one must not be answered blind.
    const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    if (!unanswered.some((each) => each.role === 'user' && each.images.length > 0)) return true;
    throw new Failure(
      'model',
      t(
        'The model at {0} cannot see images. Choose one that can, or send the message without them.',
        this.origin.endpoint,
      ),
    );
  }

  private priced(usage: Usage, billed: number | undefined): Usage {
    const { provider } = this.transport.address;
    const { model } = this.origin;
    const price = this.options.price ?? provider.prices?.get(provider.aliases?.get(model) ?? model);
    if (price) return { ...usage, cost: costOf(usage, price) };
    if (billed === undefined || !provider.billsIn) return usage;
    return { ...usage, cost: { amount: billed, currency: provider.billsIn } };
  }

  private adopt(dialect: Dialect): void {
    if (dialect === this.dialect) return;
    this.dialect = dialect;
    this.options.onLearn?.();
  }

  private async look(): Promise<void> {
    this.looks++;
    const signal = AbortSignal.timeout(LEARN_TIMEOUT_MS);
    this.remember(await findTraits(this.transport, this.dialect, this.origin.model, signal));
  }

  private remember(findings: Findings): void {
    const news = Object.entries(findings).filter(
      ([name, value]) => value !== undefined && value !== this.found[name as keyof Findings],
    );
    this.found = { ...this.found, ...Object.fromEntries(news) };
    if (news.length > 0) this.options.onLearn?.();
  }
}

const reasoningOf = ({ reasoning, opaque }: AssistantMessage) => JSON.stringify([reasoning, opaque]);

/** A call that was written into the reasoning. As the reply's text, it is asked for again. */
function markupIn(reasoning: string, tools: FittedRequest['tools']): string {
  const names = tools.map(({ name }) => name);
  const start = names.length > 0 ? findCallMarkup(reasoning, names) : undefined;
  return start === undefined ? '' : reasoning.slice(start);
}
