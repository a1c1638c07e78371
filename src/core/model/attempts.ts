// Asks until there is an answer: again after a passing fault, and again after a call that came as text.
import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import { unlessAborted } from '../agent/abort';
import { ModelError, type ModelEvent, type ModelRequest } from '../agent/model';
import type { Reply } from '../conversation/entries';
import { findCallMarkup, MarkupFilter } from './call-markup';
import { Failure } from './failure';

type OnEvent = (event: ModelEvent) => void;
type Ask = (request: ModelRequest, onEvent: OnEvent) => Promise<Reply>;

/** About eight seconds in all: long enough for a blip, short enough that an outage is soon reported. */
const BACK_OFF_MS = [500, 1000, 2000, 4000];
/** Rate limits count by the minute, so these outlast one. */
const RATE_LIMIT_BACK_OFF_MS = [1000, 4000, 15_000, 45_000];
/** Asked to wait longer than this, a user would rather know and choose. */
const MAX_RETRY_AFTER_MS = 120_000;
/** A slip is mended by one reminder or two. More means that the server reads no calls at all. */
const MAX_REMINDERS = 2;

const REMINDER =
  '<note>\nYour reply ended in a tool call written as text, so nothing ran. Make the call as a real tool call. If you meant only to show that markup, give the whole answer again with it in a code block.\n</note>';

/** Does what `Model.reply` promises, with `ask` for each request. */
export async function obtainReply(
  ask: Ask,
  request: ModelRequest,
  onEvent: OnEvent,
  signal: AbortSignal,
): Promise<Reply> {
  const tools = request.tools.map(({ name }) => name);
  if (tools.length === 0) return withRetries(() => ask(request, onEvent), onEvent, signal);

  let { messages } = request;
  let filter = new MarkupFilter();
  const show = (text: string) => text && onEvent({ type: 'text', text });
  const attempt = () => {
    filter = new MarkupFilter();
    return ask({ ...request, messages }, (event) =>
      event.type === 'text' ? show(filter.push(event.text)) : onEvent(event),
    );
  };

  for (let reminders = 1; ; reminders++) {
    const reply = await withRetries(attempt, onEvent, signal);
    const markup = findCallMarkup(reply.text, tools);
    // Beside real calls the markup is their echo, and cut by length it would be cut again.
    if (markup === undefined || reply.calls.length > 0 || reply.finish === 'length') {
      const text = reply.text.slice(0, markup);
      show(filter.rest(text));
      return { ...reply, text };
    }

    const reason = t(
      '{0} writes its tool calls as text, so they cannot run. Turn tool calling on in the server, or choose another model.',
      reply.origin.model,
    );
    if (reminders > MAX_REMINDERS) throw new ModelError('no-tools', reason);
    onEvent({ type: 'retry', kind: 'no-tools', reason, attempt: reminders, waitMs: 0 });
    messages = [
      ...messages,
      { role: 'assistant', text: reply.text.toWellFormed(), reasoning: '', calls: [] },
      { role: 'user', text: REMINDER, images: [] },
    ];
  }
}

/** Repeats `attempt` after passing faults. Rejects with the signal's reason as soon as it aborts. */
async function withRetries<T>(attempt: () => Promise<T>, onEvent: OnEvent, signal: AbortSignal): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      signal.throwIfAborted();
      // A proxy look-up or another extension's model may be slow to notice the signal.
      return await unlessAborted(attempt(), signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure) || !error.details.passing) throw error;
      const backOffMs = (error.kind === 'rate-limit' ? RATE_LIMIT_BACK_OFF_MS : BACK_OFF_MS)[retries];
      if (backOffMs === undefined) throw error;

      // The jitter keeps windows that failed together from coming back together.
      const waitMs = Math.round(error.details.retryAfterMs ?? backOffMs * (1 + Math.random() / 4));
      if (waitMs > MAX_RETRY_AFTER_MS) {
        const minutes = Math.ceil(waitMs / 60_000);
        throw new Failure(
          error.kind,
          t('{0} The provider asks for a wait of {1} minutes.', error.message, minutes),
        );
      }
      onEvent({ type: 'retry', kind: error.kind, reason: error.message, attempt: retries + 1, waitMs });
      await unlessAborted(sleep(waitMs, undefined, { signal }), signal);
    }
  }
}
