// The only code that touches the network, and so the only code that sends the key.
import { subscribe } from 'node:diagnostics_channel';
import { t } from '@vscode/l10n';
import type { ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions';
import { parseJson } from '../text/json';
import type { Address } from './address';
import { Failure, failure, refusal, unreachable, withDetail, type Attempt } from './failure';

export type ChatRequest = ChatCompletionCreateParamsStreaming;

const USER_AGENT = 'bread-agent';
/** The SDK insists on a timeout. This is the longest that a timer can be. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_ERROR_BYTES = 65_536;
/** OpenRouter's model list, the longest known, is about 1 MB. */
const MAX_JSON_BYTES = 16_000_000;

// Node's fetch gives up after 300 s of silence, which a slow local model exceeds. A dispatcher of our own
// cannot lift that, because VS Code replaces it with one that carries the user's proxy and certificates.
// Every dispatcher announces its requests here, so the limits are lifted on ours, and on no one else's.
subscribe('undici:request:create', (message) => {
  const { request } = message as { request: { headers: string | string[] } };
  if (request.headers.includes(USER_AGENT)) Object.assign(request, { headersTimeout: 0, bodyTimeout: 0 });
});

export class Transport {
  private base: string;

  constructor(
    readonly address: Address,
    private readonly key: string | undefined,
  ) {
    this.base = address.url;
  }

  get chatAttempt(): Attempt {
    return this.attempt(`${this.base}/chat/completions`);
  }

  /** Resolves when the headers of a successful answer have come. */
  async chat(request: ChatRequest, signal: AbortSignal): Promise<Response> {
    try {
      return await this.chatAt(this.base, request, signal);
    } catch (error) {
      const { guessed, origin } = this.address;
      if (!guessed || this.base === origin || !isWrongPath(error)) throw error;

      const response = await this.chatAt(origin, request, signal).catch((second: unknown) => {
        throw isWrongPath(second) ? error : second;
      });
      this.base = origin;
      return response;
    }
  }

  /** A path that starts with a slash is taken from the origin, and any other from the base URL. */
  async json(path: string, signal: AbortSignal, body?: object): Promise<unknown> {
    const url = path.startsWith('/') ? this.address.origin + path : `${this.base}/${path}`;
    const response = await this.send(url, body && JSON.stringify(body), signal);
    const json = parseJson(await readUpTo(response, MAX_JSON_BYTES));
    if (json === undefined) throw failure('endpoint', this.attempt(url));
    return json;
  }

  private async chatAt(baseURL: string, request: ChatRequest, signal: AbortSignal): Promise<Response> {
    const { OpenAI } = await import('openai');
    let sent: Promise<Response> | undefined;
    const client = new OpenAI({
      baseURL,
      // The SDK's headers are dropped: it fills them from the environment, whatever the host.
      apiKey: 'unused',
      fetch: (_url, init) => (sent = this.send(`${baseURL}/chat/completions`, init?.body, signal)),
      maxRetries: 0,
      timeout: NO_TIMEOUT_MS,
      logLevel: 'off',
    });

    try {
      return await client.chat.completions.create(request).asResponse();
    } catch (error) {
      // The SDK rewraps what `fetch` throws, and sometimes loses it.
      await sent;
      throw error;
    }
  }

  private async send(url: string, body: RequestInit['body'], signal: AbortSignal): Promise<Response> {
    const attempt = this.attempt(url);
    const response = await fetch(url + this.address.query, {
      method: body ? 'POST' : 'GET',
      headers: {
        'user-agent': USER_AGENT,
        ...(body ? { 'content-type': 'application/json' } : {}),
        ...(this.key ? { authorization: `Bearer ${this.key}` } : {}),
      },
      body,
      signal,
      // Following one would send the conversation to an address that the user did not choose.
      redirect: 'manual',
    }).catch((error: unknown) => {
      throw unreachable(attempt, error);
    });
    if (response.ok) return response;

    const text = await readUpTo(response, MAX_ERROR_BYTES);
    const location = response.headers.get('location');
    if (response.status >= 400 || !location) throw refusal(attempt, response.status, text, response.headers);
    const message = t(
      '{0} redirects elsewhere, and requests are not forwarded. If you trust the new address, make it the base URL.',
      url,
    );
    throw new Failure('endpoint', withDetail(message, location.replace(/[?#].*/, ''), attempt));
  }

  private attempt(url: string): Attempt {
    return { url, local: this.address.local, key: this.key, query: this.address.query };
  }
}

function isWrongPath(error: unknown): boolean {
  return error instanceof Failure && error.kind === 'endpoint' && error.details.body !== undefined;
}

/** As much of a body as arrives, up to about `limit` bytes. */
async function readUpTo(response: Response, limit: number): Promise<string> {
  const packets: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const packet of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      packets.push(packet);
      size += packet.length;
      if (size >= limit) break;
    }
  } catch {
    // The status and the part that came still say what went wrong.
  }
  return new TextDecoder().decode(Buffer.concat(packets));
}
