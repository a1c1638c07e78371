import { t } from '@vscode/l10n';
import type { Model, ModelEvent, ModelRequest, ModelTraits } from '../agent/model';
import type { Reply, Usage } from '../conversation/entries';
import { parseAddress, parseKey } from './address';
import { Assembly } from './assembly';
import { findTraits, type Findings } from './catalog';
import { correctDialect, firstDialect, refusesImages, windowIn, type Dialect } from './dialect';
import { Failure } from './failure';
import { costOf, type Price } from './prices';
import type { Provider, Thinking } from './providers';
import { readReply } from './read-reply';
import { withRetries } from './retry';
import { Transport } from './transport';
import { toWire } from './wire';

export interface EndpointOptions {
  baseUrl: string;
  model: string;
  apiKey?: string;
  thinking?: Thinking;
  /** These two overrule what the provider says. */
  contextWindow?: number;
  price?: Price;
  /** Found from the address unless given. */
  provider?: Provider;
  /** Called when `traits()` or `warning()` may have changed. */
  onLearn?: () => void;
}

/** A look at the model list is a side matter, and must not hold a connection for ever. */
const LEARN_TIMEOUT_MS = 10_000;
/** Once at the start and after each of the first replies; an endpoint that has not told by then never will. */
const MAX_LOOKS = 3;
/** The prompt, the tools and two files of ordinary size need about this much. */
const USEFUL_WINDOW = 16_384;
/** More than any real endpoint needs, so that two corrections which undo each other still end. */
const MAX_CORRECTIONS = 4;

/** A model behind an OpenAI-compatible endpoint. The constructor throws a ModelError for a bad URL or key. */
export class EndpointModel implements Model {
  readonly origin: Reply['origin'];

  private readonly transport: Transport;
  private dialect: Dialect;
  private found: Findings = {};
  private looks = 0;
  private looking: Promise<void> | undefined;

  constructor(private readonly options: EndpointOptions) {
    const { baseUrl, model, apiKey = '', thinking = 'default' } = options;
    const address = parseAddress(baseUrl);
    const provider = options.provider ?? address.provider;
    this.origin = { endpoint: address.url, model };
    this.transport = new Transport({ ...address, provider }, parseKey(apiKey));
    this.dialect = firstDialect(provider, model, thinking);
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

  async reply(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    const reply = await withRetries(() => this.ask(request, onEvent, signal), onEvent, signal);
    // A local server knows its window only once the model is loaded, and Ollama's changes when it restarts.
    const unknown = this.found.contextWindow === undefined && this.looks < MAX_LOOKS;
    if (unknown || this.found.truncates) this.looking = this.look();
    return reply;
  }

  private async ask(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    const { origin, transport } = this;
    const { provider } = transport.address;
    for (let corrections = 0; ; corrections++) {
      const wire = toWire(request, { ...this.dialect, origin, provider, images: this.found.images ?? true });
      const assembly = new Assembly(onEvent);
      try {
        const calls = await readReply(transport, wire, assembly, signal);
        const { text, reasoning, finishReason, form, usage, billed } = assembly;
        return {
          text,
          reasoning,
          calls,
          finish: finishReason === 'length' ? 'length' : 'complete',
          origin,
          ...(Object.keys(form).length > 0 && { opaque: form }),
          ...(usage && { usage: this.priced(usage, billed) }),
        };
      } catch (error) {
        const unseen = !assembly.text && !assembly.reasoning;
        const corrected = error instanceof Failure && this.learnFrom(error, request);
        if (!corrected || !unseen || corrections === MAX_CORRECTIONS) throw error;
      }
    }
  }

  /** True when the refusal changed how the request is written, so that it is worth sending again. */
  private learnFrom({ kind, details: { body = '' } }: Failure, { messages }: ModelRequest): boolean {
    if (kind === 'context') {
      this.remember({ contextWindow: windowIn(body) });
      return false;
    }

    const lastImage = messages.findLastIndex((each) => each.role === 'user' && each.images.length > 0);
    if (lastImage >= 0 && this.found.images === undefined && refusesImages(body)) {
      this.remember({ images: false });
      // Old images can be left out, but a question about a new one must not be answered blind.
      if (lastImage < messages.findLastIndex(({ role }) => role === 'assistant')) return true;
      throw new Failure(
        'model',
        t(
          'The model at {0} cannot see images. Choose one that can, or send the message without them.',
          this.transport.chatAttempt.url,
        ),
      );
    }

    const corrected = kind === 'request' ? correctDialect(this.dialect, body) : undefined;
    this.dialect = corrected ?? this.dialect;
    return corrected !== undefined;
  }

  private priced(usage: Usage, billed: number | undefined): Usage {
    const { provider } = this.transport.address;
    const price = this.options.price ?? provider.price?.(this.origin.model, Date.now());
    if (price) return { ...usage, cost: costOf(usage, price) };
    if (billed === undefined || !provider.billsIn) return usage;
    return { ...usage, cost: { amount: billed, currency: provider.billsIn } };
  }

  private async look(): Promise<void> {
    this.looks++;
    this.remember(await findTraits(this.transport, this.origin.model, AbortSignal.timeout(LEARN_TIMEOUT_MS)));
  }

  private remember(findings: Findings): void {
    const news = Object.entries(findings).filter(
      ([name, value]) => value !== undefined && value !== this.found[name as keyof Findings],
    );
    this.found = { ...this.found, ...Object.fromEntries(news) };
    if (news.length > 0) this.options.onLearn?.();
  }
}
