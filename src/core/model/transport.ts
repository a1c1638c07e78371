// The only code that touches the network, and so the only code that sends the key.
import { subscribe } from 'node:diagnostics_channel';
import { t } from '@vscode/l10n';
import { parseJson, type Fields } from '../text/json';
import type { Address } from './address';
import type { Dialect } from './dialect';
import { Failure, failure, refusal, unreachable, withDetail, type Attempt } from './failure';

/** A request that is ready to go. */
export interface Post {
  /** Where it goes, or went last. */
  attempt: Attempt;
  /** Resolves when the headers of a successful answer have come. */
  send(signal: AbortSignal): Promise<Response>;
}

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
  /** The base URLs that may be meant. Once one has answered, it is the only one. */
  private bases: string[];

  constructor(
    readonly address: Address,
    private readonly key: string | undefined,
  ) {
    this.bases = address.otherUrl ? [address.url, address.otherUrl] : [address.url];
  }

  post(dialect: Dialect, body: Fields): Post {
    const post: Post = {
      attempt: this.attempt(this.address.url),
      send: (signal) =>
        firstThatExists(this.bases, async (base) => {
          post.attempt = this.attempt(`${base}/${dialect.wire.path}`);
          const response = await this.postTo(base, dialect, body, signal);
          this.bases = [base];
          return response;
        }),
    };
    return post;
  }

  /** A path that starts with a slash is taken from the origin. Any other is sought at the base URL first. */
  json(path: string, dialect: Dialect, signal: AbortSignal, body?: object): Promise<unknown> {
    const { origin } = this.address;
    const bases = path.startsWith('/') ? [origin] : [...new Set([...this.bases, origin])];
    return firstThatExists(bases, async (base) => {
      const url = `${base}/${path.replace(/^\//, '')}`;
      const response = await this.send(url, dialect, body && JSON.stringify(body), signal);
      const json = parseJson(await readUpTo(response, MAX_JSON_BYTES));
      if (json !== undefined) return json;
      throw new Failure('endpoint', failure('endpoint', this.attempt(url)).message, { body: '' });
    });
  }

  private async postTo(base: string, dialect: Dialect, body: Fields, signal: AbortSignal): Promise<Response> {
    const { OpenAI } = await import('openai');
    const path = `/${dialect.wire.path}`;
    let sent: Promise<Response> | undefined;
    const client = new OpenAI({
      baseURL: base,
      // The SDK's headers are dropped: it fills them from the environment, whatever the host.
      apiKey: 'unused',
      fetch: (_url, init) => (sent = this.send(base + path, dialect, init?.body, signal)),
      maxRetries: 0,
      timeout: NO_TIMEOUT_MS,
      logLevel: 'off',
    });

    try {
      // The SDK's own reader of streams hides `[DONE]`, and drops a last event that lacks its blank line.
      return await client.post(path, { body, stream: true }).asResponse();
    } catch (error) {
      // The SDK rewraps what `fetch` throws, and sometimes loses it.
      await sent;
      throw error;
    }
  }

  private async send(
    url: string,
    dialect: Dialect,
    body: RequestInit['body'],
    signal: AbortSignal,
  ): Promise<Response> {
    const attempt = this.attempt(url);
    const query = url.includes('?') ? this.address.query.replace('?', '&') : this.address.query;
    const response = await fetch(url + query, {
      method: body ? 'POST' : 'GET',
      headers: {
        'user-agent': USER_AGENT,
        ...(body ? { 'content-type': 'application/json' } : {}),
        ...dialect.headers(this.key),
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

/** If none exists, the fault is that of the first, which is the address that the user knows. */
async function firstThatExists<T>(
  [base = '', ...others]: string[],
  ask: (base: string) => Promise<T>,
): Promise<T> {
  try {
    return await ask(base);
  } catch (error) {
    if (others.length === 0 || !isWrongPath(error)) throw error;
    return firstThatExists(others, ask).catch((later: unknown) => {
      throw isWrongPath(later) ? error : later;
    });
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
