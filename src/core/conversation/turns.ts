// A turn is a user's message and all that follows it, up to the next message that was not queued.
import type { Ending, Entry, EntryOf } from './entries';

export const startsTurn = (entry: Entry | undefined): entry is EntryOf<'user'> & { queued?: never } =>
  entry?.type === 'user' && !entry.queued;

export function splitTurns(branch: readonly Entry[]): Entry[][] {
  const turns: Entry[][] = [];
  for (const entry of branch) {
    const last = turns.at(-1);
    if (last && !startsTurn(entry)) last.push(entry);
    else turns.push([entry]);
  }
  return turns;
}

/** The turn that holds the entry at this index, by default the last. */
export function turnAt(branch: readonly Entry[], index = branch.length - 1): Entry[] {
  let [start, end] = [Math.max(index, 0), index + 1];
  while (start > 0 && !startsTurn(branch[start])) start--;
  while (end < branch.length && !startsTurn(branch[end])) end++;
  return branch.slice(start, end);
}

/** How a turn ended. Undefined while it runs, and after a crash. */
export function endingOf(turn: readonly Entry[]): Ending | undefined {
  const last = turn.findLast((entry) => !['summary', 'restore', 'later'].includes(entry.type));
  if (last?.type === 'end') return last.ending;
  const answered = last?.type === 'assistant' && last.finish === 'complete' && last.calls.length === 0;
  return answered ? { status: 'done' } : undefined;
}

/** Whether the turn's message is left out of later requests. Format 1 withdrew every one that failed unanswered. */
export function isWithdrawn(turn: readonly Entry[]): boolean {
  const ending = endingOf(turn);
  if (ending?.status !== 'failed') return false;
  return ending.withdrawn ?? !turn.some(({ type }) => type === 'assistant');
}

/** The text of the turn's last reply. */
export function lastReplyOf(turn: readonly Entry[]): string {
  return turn.findLast((entry) => entry.type === 'assistant')?.text ?? '';
}
