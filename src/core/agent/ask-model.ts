import { newId, type Reply } from '../conversation/entries';
import { buildMessages } from '../conversation/request';
import { compact, isNearlyFull } from './compaction';
import { ModelError, type ModelEvent } from './model';
import { RepeatedText } from './repetition';
import { INSTRUCTIONS } from './system-prompt';
import type { Turn } from './turn';

type RecordedReply = Reply & { id: string };

/** Gets the next reply into the log, making room in the context first when it must. */
export async function askModel(turn: Turn): Promise<RecordedReply> {
  if (isNearlyFull(turn)) await compact(turn, 'nearly-full');
  try {
    return await streamReply(turn);
  } catch (error) {
    const overflowed = error instanceof ModelError && error.kind === 'context';
    if (overflowed && (await compact(turn, 'now'))) return streamReply(turn);
    throw error;
  }
}

/** A reply that is stopped, by the user or for repeating itself, is recorded as far as it got. */
async function streamReply(turn: Turn): Promise<RecordedReply> {
  await turn.brief();
  const id = newId();
  const messages = buildMessages(INSTRUCTIONS, turn.conversation.context);
  const tools = turn.tools.map((tool) => tool.spec);

  const runaway = new AbortController();
  const signal = AbortSignal.any([turn.signal, runaway.signal]);
  const repeated = new RepeatedText();
  let streamed = { text: '', reasoning: '' };

  function onEvent(event: ModelEvent) {
    turn.emit(event);
    if (event.type === 'retry') {
      streamed = { text: '', reasoning: '' };
    } else {
      streamed[event.type] += event.text;
      if (repeated.repeatsAfter(event.text)) runaway.abort();
    }
  }

  turn.emit({ type: 'request', id });
  const reply = await turn.model
    .reply({ messages, tools }, onEvent, signal)
    .catch((error: unknown): Reply => {
      if (!signal.aborted || !(streamed.text || streamed.reasoning)) throw error;
      return { ...streamed, calls: [], finish: 'stopped', origin: turn.model.origin };
    });
  turn.record({ type: 'assistant', ...reply }, id);
  return { ...reply, id };
}
