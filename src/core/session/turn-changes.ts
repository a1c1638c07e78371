// The files that each turn changed, and which of them are undone, as the log tells it.
import type { Conversation } from '../conversation/conversation';
import { type Direction, type Draft, type Entry } from '../conversation/entries';
import { netChanges, type FileChange } from '../conversation/file-change';
import { splitTurns } from '../conversation/turns';

export interface TurnChanges {
  /** The id of the turn's first entry. */
  turn: string;
  changes: FileChange[];
  undone: Set<string>;
  partly: Set<string>;
  caveats: string[];
}

export function loggedChanges(turn: readonly Entry[]): FileChange[] {
  return turn.flatMap((entry) => (entry.type === 'result' && entry.changes) || []);
}

/** Undefined when the turn changed nothing. A turn can be undone at any later point of its branch. */
export function changesOf(
  source: Conversation | readonly Entry[],
  turn: readonly Entry[],
): TurnChanges | undefined {
  const branch = 'branch' in source ? source.branch : source;
  const [first] = turn;
  const results = turn.filter((entry) => entry.type === 'result');
  const changes = netChanges(loggedChanges(turn));
  const caveats = [...new Set(results.flatMap((result) => result.untracked ?? []))];
  if (!first || changes.length + caveats.length === 0) return undefined;

  const undone = new Set<string>();
  const own = new Set(turn);
  for (const entry of branch.slice(branch.lastIndexOf(first))) {
    if (entry.type === 'result' && own.has(entry)) {
      for (const { path } of entry.changes ?? []) undone.delete(path);
    } else if (entry.type === 'restore' && entry.turn === first.id) {
      for (const { path } of entry.files) undone[entry.direction === 'undo' ? 'add' : 'delete'](path);
    }
  }
  return { turn: first.id, changes, undone, partly: new Set(), caveats };
}

/** What the branch has changed from this index on, and has not had undone. */
export function changedSince({ branch }: Conversation, index: number) {
  return restorableTurns(branch, 'undo', index).flatMap((turn) => pending(turn, 'undo'));
}

/** A rewind does not touch the files, so what was undone of the turns that remain must be recorded again. */
export function restoresLeftBehind(
  source: Conversation | readonly Entry[],
  branch: readonly Entry[] = [],
): Draft[] {
  const [before, after] = 'branch' in source ? [[...source.all], source.branch] : [source, branch];
  const kept = new Set(after.map(({ id }) => id));
  return before
    .filter((entry) => entry.type === 'restore')
    .filter(({ id, turn }) => !kept.has(id) && kept.has(turn))
    .map(({ type, direction, turn, files }) => ({ type, direction, turn, files }));
}

/** The changes that can go in this direction. */
export function pending({ changes, undone }: TurnChanges, direction: Direction): FileChange[] {
  return changes.filter(({ path }) => undone.has(path) === (direction === 'redo'));
}

/** The turns that can go in this direction, the next one first: the newest to undo, the last undone to redo. */
export function restorableTurns(branch: readonly Entry[], direction: Direction, from = 0): TurnChanges[] {
  const turns = splitTurns(branch.slice(from))
    .flatMap((turn) => changesOf(branch, turn) ?? [])
    .filter((each) => pending(each, direction).length > 0);
  if (direction === 'undo') return turns.reverse();

  const undoneAt = ({ turn }: TurnChanges) =>
    branch.findLastIndex((entry) => 'turn' in entry && entry.turn === turn);
  return turns.sort((a, b) => undoneAt(b) - undoneAt(a));
}
