// One request, from sending to a reply that is known to be whole.
import { t } from '@vscode/l10n';
import type { ToolCall } from '../conversation/entries';
import { asFields, asList, isFields, parseJson } from '../text/json';
import type { Assembly } from './assembly';
import { EventStream, type ServerEvent } from './event-stream';
import { Failure, failure, refusal, type Attempt } from './failure';
import type { ChatRequest, Transport } from './transport';

/** Far more than the largest call that a model can write in one event. */
const MAX_PENDING_CHARACTERS = 16_000_000;
/** Only the token counts follow a finish reason, and some servers then neither say `[DONE]` nor close. */
const AFTER_FINISH_MS = 5000;
/** The end of the response follows `[DONE]`. Hanging up before it would cost the next step a new connection. */
const AFTER_DONE_MS = 1000;

/** Feeds the answer to `assembly`, and resolves with its calls. Rejects unless it came to a proper end. */
export async function readReply(
  transport: Transport,
  request: ChatRequest,
  assembly: Assembly,
  signal: AbortSignal,
): Promise<ToolCall[]> {
  const { stallMs } = transport.address.provider;
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  let timer: NodeJS.Timeout | undefined;
  const hangUpAfter = (silenceMs: number | undefined) => {
    clearTimeout(timer);
    if (silenceMs !== undefined) timer = setTimeout(hangUp, silenceMs).unref();
  };

  let done = false;
  signal.addEventListener('abort', hangUp);
  hangUpAfter(stallMs);
  try {
    const response = await transport.chat(request, connection.signal);
    const attempt = transport.chatAttempt;
    const onPacket = () => hangUpAfter(assembly.finishReason ? AFTER_FINISH_MS : stallMs);
    for await (const events of readEvents(response, attempt)) {
      for (const event of events) {
        signal.throwIfAborted();
        done ||= event.data === '[DONE]';
        if (!done) assembly.add(readChunk(event, attempt));
      }
      if (done) break;
      onPacket();
    }
    if (!done && !assembly.finishReason) throw failure('stream', attempt);
    return checkEnding(assembly, attempt);
  } catch (error) {
    if (!connection.signal.aborted || assembly.finishReason) throw error;
    const message = t(
      '{0} stopped answering, and was silent for too long. Retry.',
      transport.chatAttempt.url,
    );
    throw new Failure('stream', message, { passing: true });
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUpAfter(done ? AFTER_DONE_MS : 0);
  }
}

/** The events of each packet. A connection that breaks just ends: what has come says whether that matters. */
async function* readEvents(response: Response, attempt: Attempt): AsyncGenerator<ServerEvent[]> {
  const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  const stream = new EventStream();
  for (;;) {
    const packet = await reader?.read().catch(() => undefined);
    if (!packet || packet.done) break;
    yield stream.push(packet.value);
    if (stream.pending > MAX_PENDING_CHARACTERS) throw failure('endpoint', attempt);
  }
  yield stream.end();

  // Content types are not to be trusted, so a body shows that it is no stream by what it holds.
  const json = parseJson(stream.stray);
  const { error, message, base_resp: status } = asFields(asList(json)[0] ?? json);
  if (error ?? message ?? status) throw refusal(attempt, 200, stream.stray);
  if (stream.begun) return;
  if (json !== undefined) throw failure('endpoint', attempt, t('It sent JSON, not a stream.'));
  // A few stray letters are the start of a line that was cut.
  if (stream.stray.trim().length > 'event'.length)
    throw failure('endpoint', attempt, t('It sent a page, not a stream.'));
  if (attempt.local)
    throw failure(
      'stream',
      attempt,
      t('It sent nothing, as some servers do when their context is too small.'),
    );
}

function readChunk({ name, data }: ServerEvent, attempt: Attempt) {
  const chunk = parseJson(data);
  if (name === 'error' || asFields(chunk).error || asFields(chunk).object === 'error') {
    throw refusal(attempt, 200, data);
  }
  // Skipping an unreadable chunk would leave a hole in the text, or in a file that a call writes.
  if (!isFields(chunk) && name !== 'ping') throw failure('stream', attempt);
  return asFields(chunk);
}

function checkEnding(assembly: Assembly, attempt: Attempt): ToolCall[] {
  const reason = assembly.finishReason;
  if (/^(error|abort(ed)?|network_error|insufficient_system_resource)$/.test(reason)) {
    throw failure('overload', attempt, reason);
  }
  if (reason === 'model_context_window_exceeded') throw failure('context', attempt, reason);
  if (/^(content_filter|sensitive)/.test(reason)) {
    throw new Failure(
      'request',
      t(
        'The content filter at {0} stopped the reply. Reword the message, or choose another model.',
        attempt.url,
      ),
    );
  }

  const calls = assembly.end();
  if (calls.length > 0 || assembly.text.trim() || reason === 'length') return calls;
  throw new Failure(
    'stream',
    t('The model at {0} sent an empty reply. Retry, or choose another model.', attempt.url),
  );
}
