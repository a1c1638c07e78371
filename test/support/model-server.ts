// A scripted server on loopback that speaks all three wires, as strictly as DeepSeek, OpenAI and Anthropic.
// Every tier of tests uses it, also inside the extension host, so it imports no test framework.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { parseRequest, type WireRequest } from './model-rules';
import { chat } from './wires/chat';
import { messages } from './wires/messages';
import { responses } from './wires/responses';

const WIRES = { '/chat/completions': chat, '/responses': responses, '/messages': messages };

export interface ReplyStep {
  /** A list is sent one item a chunk. */
  text?: string | string[];
  reasoning?: string | string[];
  /** `args` is sent as it is when it is a string, and as JSON otherwise. */
  calls?: { name: string; args?: unknown; id?: string }[];
  /** The finish reason, as on Chat Completions; `stop` or `tool_calls` unless given. */
  finish?: string;
  /** Replaces the server's own counts; `false` sends none. */
  usage?: { input: number; output: number; cachedInput?: number; cacheWrite?: number } | false;
  /** Characters a chunk, and the pause after each. */
  chunkSize?: number;
  paceMs?: number;
  /** Holds the stream after the text until this settles, or for ever if `true`. See `gate()`. */
  hold?: Promise<unknown> | true;
  /** Sent after the hold. */
  rest?: string;
  /** Repeats the text until the client hangs up. */
  endless?: boolean;
  /** Ends with no finish reason, by closing the response cleanly or by dropping the socket. */
  cut?: 'close' | 'reset';
}

export type Step =
  | string
  | ReplyStep
  /** An HTTP error, with a body in DeepSeek's shape. */
  | { status: number; error: string; headers?: Record<string, string> }
  /** These very bytes, a list one packet at a time. An event stream with status 200 unless given. */
  | {
      raw: string | Uint8Array | Uint8Array[];
      status?: number;
      headers?: Record<string, string>;
      open?: true;
    };

/** While its promise is pending, not even the headers are sent. */
export type Responder = (request: WireRequest) => Step | Promise<Step>;

export interface ModelServerOptions {
  /** When given, any other key is a 401. */
  key?: string;
  /** In tokens. `GET /models` tells it, and a longer request is a 400. */
  contextWindow?: number;
  /** When given, `GET /models` lists these and any other model is a 400. */
  models?: string[];
  /** When given, `GET /models` tells it. If false, an image is a 400. */
  images?: boolean;
  /** Answers by path, such as `/models`: a status alone, a text, or a value to send as JSON. */
  pages?: Record<string, unknown>;
  /** False leaves `requests` and `received` empty, for long runs. */
  record?: boolean;
  port?: number;
}

/** For a step's `hold`: `{ text: 'Hel', hold: opened, rest: 'lo' }` goes on at `open()`. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

export async function startModelServer(options: ModelServerOptions = {}) {
  const { key, contextWindow, models, images, pages = {}, record = true } = options;
  const queue: (Step | Responder)[] = [];
  const requests: WireRequest[] = [];
  const rejected: { status: number; message: string }[] = [];
  const received: { method?: string; url?: string; headers: http.IncomingHttpHeaders }[] = [];
  let responder: Responder | undefined;
  let previous: string[] = [];
  let callCount = 0;
  let active = 0;

  function reject(response: http.ServerResponse, status: number, message: string) {
    rejected.push({ status, message });
    sendError(response, status, message);
  }

  function sendPage(path: string, response: http.ServerResponse) {
    const data = (models ?? ['deepseek-flash', 'deepseek-v4-pro']).map((id) => ({
      id,
      object: 'model',
      context_window: contextWindow,
      input_modalities: images === undefined ? undefined : images ? ['text', 'image'] : ['text'],
    }));
    const page = pages[path] ?? (path === '/models' ? { object: 'list', data } : 404);
    if (typeof page === 'number') sendError(response, page, http.STATUS_CODES[page] ?? '');
    else if (typeof page === 'string') response.end(page);
    else response.setHeader('content-type', 'application/json').end(JSON.stringify(page));
  }

  /** The input's size, and how much of it repeats the start of the previous request. */
  function countInput(given: unknown[]) {
    const parts = given.map((part) => JSON.stringify(part, countedOnly));
    const firstNew = parts.findIndex((part, index) => part !== previous[index]);
    previous = parts;
    const count = (some: string[]) => some.reduce((sum, part) => sum + countTokens(part), 0);
    return { input: count(parts), cachedInput: count(firstNew < 0 ? parts : parts.slice(0, firstNew)) };
  }

  async function complete(wire, body: string, headers: object, response: http.ServerResponse) {
    let request: WireRequest;
    try {
      request = parseRequest(body);
    } catch (error) {
      return reject(response, 400, `Failed to parse the request body as JSON: ${(error as Error).message}`);
    }
    if (record) requests.push(request);

    const fault = wire.findFault(request, images ?? true, headers);
    if (fault) return reject(response, 400, fault);
    if (models && !models.includes(request.model)) {
      const message = `The supported API model names are ${models.join(', ')}, but you passed ${request.model}.`;
      return reject(response, 400, message);
    }
    const counts = countInput(wire.partsOf(request));
    if (contextWindow && counts.input > contextWindow) {
      const message = `This model's maximum context length is ${contextWindow} tokens. However, you requested ${counts.input} tokens (${counts.input} in the messages, 0 in the completion). Please reduce the length of the messages or completion.`;
      return reject(response, 400, message);
    }

    const next = queue.shift() ?? responder;
    if (next === undefined) {
      return reject(
        response,
        400,
        `No step is scripted for: ${JSON.stringify(wire.partsOf(request).at(-1)).slice(0, 120)}`,
      );
    }
    const step = typeof next === 'function' ? await next(request) : next;
    if (typeof step !== 'string' && 'error' in step) {
      return sendError(response, step.status, step.error, step.headers);
    }
    if (typeof step !== 'string' && 'raw' in step) {
      response.writeHead(step.status ?? 200, { 'content-type': 'text/event-stream', ...step.headers });
      for (const packet of [step.raw].flat()) await write(response, packet).then(() => nextTurn());
      return step.open ? undefined : void response.end();
    }
    const reply = typeof step === 'string' ? { text: step } : step;
    const calls = reply.calls?.map((call) => ({ id: `call_${++callCount}`, ...call }));
    return sendReply(response, wire, request, { ...reply, calls }, counts);
  }

  const server = http.createServer(
    { requestTimeout: 0, keepAliveTimeout: 60_000 },
    async (request, response) => {
      const { method, url = '', headers } = request;
      const path = url.replace(/\?.*/, '').replace(/^\/v1(?=\/)/, '');
      if (record) received.push({ method, url, headers });
      try {
        const body = await readText(request);
        const wire = WIRES[path];
        const given = wire ? wire.keyIn(headers) : (chat.keyIn(headers) ?? messages.keyIn(headers));
        if (key !== undefined && given !== key) {
          return reject(response, 401, 'Authentication Fails, Your api key: **** is invalid');
        }
        if (method === 'GET' || path in pages) return sendPage(path, response);
        if (!wire) return reject(response, 404, `No such path: ${url}`);
        active++;
        response.once('close', () => active--);
        await complete(wire, body, headers, response);
      } catch (error) {
        if (response.headersSent || response.destroyed) response.destroy();
        else reject(response, 400, `The script failed: ${String(error)}`);
      }
    },
  );
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');

  return {
    /** The base URL. It works with `/v1` after it too. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The body of each chat request, refused or not. */
    requests,
    /** What the server refused by its own rules. Scripted errors are not listed. */
    rejected,
    /** Every HTTP request, of any kind. */
    received,
    /** How many chat requests are open now. It falls when the client hangs up. */
    get active() {
      return active;
    },
    /** Queues steps, one a request. */
    script: (...steps: (Step | Responder)[]) => void queue.push(...steps),
    /** Answers whenever the queue is empty. */
    respond: (answer: Responder) => void (responder = answer),
    /** Forgets the script and the records, for a server that tests share. */
    reset() {
      for (const list of [queue, requests, rejected, received]) list.length = 0;
      responder = undefined;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function sendReply(
  response: http.ServerResponse,
  wire,
  request: WireRequest,
  step: ReplyStep,
  counts: { input: number; cachedInput: number },
) {
  const { text = '', reasoning = '', rest = '', calls = [], chunkSize = 16, paceMs } = step;
  const split = (whole: string | string[]) =>
    Array.isArray(whole) ? whole : (whole.match(new RegExp(`.{1,${chunkSize}}`, 'gsu')) ?? []);
  const stream = wire.stream(request, async (event) => {
    await write(response, `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    if (paceMs) await sleep(paceMs);
  });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  await stream.start();
  for (const piece of split(reasoning)) await stream.reasoning(piece);
  do {
    for (const piece of split(text)) await stream.text(piece);
  } while (step.endless && (await nextTurn(true)));
  if (step.hold === true) return;
  await step.hold;
  for (const piece of split(rest)) await stream.text(piece);

  let written = [reasoning, text, rest].flat().join('');
  for (const { id, name, args = {} } of calls) {
    const json = typeof args === 'string' ? args : JSON.stringify(args);
    written += name + json;
    await stream.call({ id, name }, split(json));
  }

  if (step.cut === 'reset') return void response.write('\n', () => response.destroy());
  if (step.cut === 'close') return void response.end();
  const finish = step.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  await stream.finish(finish, step.usage ?? { ...counts, output: countTokens(written) });
  response.end(wire.last);
}

/** Waits while the client is behind, and throws once it has hung up. */
async function write(response: http.ServerResponse, data: string | Uint8Array) {
  if (response.destroyed) throw new Error('The client hung up.');
  if (response.write(data)) return;
  await new Promise<void>((resolve) => {
    const done = () => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}

function sendError(response: http.ServerResponse, status: number, message: string, headers = {}) {
  const type = 'invalid_request_error';
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { message, type, param: null, code: type } }));
}

/** About a token for four bytes, which is near enough for English and Chinese. */
function countTokens(text: string) {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** An image costs far fewer tokens than its encoding has bytes, and a cache mark costs none. */
function countedOnly(key: string, value: unknown) {
  return ['image_url', 'source', 'cache_control'].includes(key) ? undefined : value;
}
