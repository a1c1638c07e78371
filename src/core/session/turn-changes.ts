// The files that each turn changed, which of them are undone, and the user's Undo and Redo of them.
import type { Conversation } from '../conversation/conversation';
import type { Direction, Draft, Entry } from '../conversation/entries';
import type { FileChange } from '../conversation/file-change';
import { splitTurns, turnAt } from '../conversation/turns';
import type { ChangedFile } from '../undo/changed-file';
import type { OnConflict, Request, Restored } from '../undo/restore';
import { originalId, Timelines } from '../undo/timeline';
import type { Session } from './session';

export interface TurnChanges {
  /** The id of the turn's first entry. */
  turn: string;
  changes: FileChange[];
  /** Paths. A file that is `partly` undone has had some of its hunks taken back. */
  undone: Set<string>;
  partly: Set<string>;
  caveats: string[];
}

export type Selection =
  // Like an editor's: one turn further back each time, or the last Undo again.
  | { kind: 'next' }
  | { kind: 'turn'; turn: string; path?: string; hunks?: readonly number[] }
  // All that followed this entry, or the whole branch.
  | { kind: 'since'; entry: string | null };

interface Selected {
  turn: string;
  requests: Request[];
}

/** Undefined when the turn changed nothing. */
export function changesOf(conversation: Conversation, turn: readonly Entry[]): TurnChanges | undefined {
  const [first] = turn;
  const results = turn.filter((entry) => entry.type === 'result');
  if (!first || !results.some(({ changes, untracked }) => changes?.length || untracked?.length))
    return undefined;

  const timelines = Timelines.of(conversation);
  const work = timelines.workOf(results);
  const caveats = [...new Set(results.flatMap((result) => result.untracked ?? []))];
  if (work.length + caveats.length === 0) return undefined;

  const [undone, partly] = [new Set<string>(), new Set<string>()];
  for (const { change, calls } of work) {
    const standing = timelines.of(change.path).standing(calls);
    if (standing.undone) undone.add(change.path);
    else if (standing.hunks.length > 0) partly.add(change.path);
  }
  return { turn: first.id, changes: work.map(({ change }) => change), undone, partly, caveats };
}

/** What the branch has changed from this index on, and has not had undone. */
export function changedSince(conversation: Conversation, index: number) {
  return Timelines.of(conversation).workOf(conversation.branch.slice(index), { held: true });
}

/** Empty if the turn is not on the branch. */
export function filesOf({ conversation, snapshots }: Session, turnId: string): ChangedFile[] {
  const index = conversation.branch.findIndex(({ id }) => id === turnId);
  const turn = index === -1 ? [] : turnAt(conversation.branch, index);
  return Timelines.of(conversation)
    .workOf(turn)
    .map((work) => snapshots.file(work));
}

/** What was undone or redone of this branch's changes on another branch or in a fork. Its model must hear of it. */
export function restoresLeftBehind(conversation: Conversation): Draft[] {
  const { branch } = conversation;
  if (!branch.some((entry) => entry.type === 'result' && entry.changes?.length)) return [];

  const known = new Set(branch.map(originalId));
  return Timelines.of(conversation)
    .restores.filter((entry) => !known.has(originalId(entry)))
    .filter(({ turn, files }) => files.some(({ calls = [turn] }) => calls.some((id) => known.has(id))))
    .map((entry) => {
      const { type, direction, turn, files } = entry;
      return { type, direction, turn, files, copyOf: originalId(entry) };
    });
}

/** Copies those into the log now. A turn did so when it began. */
export async function recordLeftBehind({ conversation, turn }: Session): Promise<void> {
  if (turn || restoresLeftBehind(conversation).length === 0) return;
  await conversation.write(() => {
    for (const draft of restoresLeftBehind(conversation)) conversation.append(draft);
  });
}

/** Undoes or redoes files, and records it for the lists and the model. Throws while a turn runs. */
export function restoreFiles(
  session: Session,
  direction: Direction,
  selection: Selection,
  onConflict: OnConflict,
): Promise<Restored | 'nothing' | 'cancelled'> {
  return session.changeFiles(async (running) => {
    for (const draft of restoresLeftBehind(session.conversation)) running.record(draft);
    const { turn, requests = [] } = select(session, direction, selection) ?? {};
    if (!turn || requests.length === 0) return 'nothing';
    const restored = await session.snapshots.restore(requests, direction, onConflict);
    if (!restored) return 'cancelled';

    const { files } = restored;
    const done = new Set(files.map(({ path }) => path));
    // A hunk that stays does not stand for its file.
    const left = requests.flatMap(({ file, hunks }) =>
      hunks || done.has(file.change.path) ? [] : file.change.path,
    );
    if (files.length + left.length > 0) {
      running.record({ type: 'restore', direction, turn, files, ...(left.length > 0 && { left }) });
    }
    return restored;
  });
}

function select(session: Session, direction: Direction, selection: Selection): Selected | undefined {
  const { conversation, snapshots } = session;
  switch (selection.kind) {
    case 'next':
      return nextOf(direction === 'undo' ? undoable(session) : redoable(session), session, direction);

    case 'turn': {
      const { turn, path, hunks } = selection;
      const files = filesOf(session, turn).filter((file) => hunks ?? canGo(file, direction));
      const named = files.find(({ change }) => change.path === path);
      // The two ends of a move go together.
      const goes = (file: ChangedFile) =>
        path === undefined || file === named || (named && (file.cameFrom(named) || named.cameFrom(file)));
      return { turn, requests: files.filter(goes).map((file) => ({ file, hunks })) };
    }

    case 'since': {
      const index = conversation.branch.findIndex(({ id }) => id === selection.entry) + 1;
      const first = conversation.branch.slice(index).find(({ type }) => type === 'user');
      const requests = changedSince(conversation, index).map((work) => ({ file: snapshots.file(work) }));
      return first && { turn: first.id, requests };
    }
  }
}

function canGo({ standing: { undone, hunks } }: ChangedFile, direction: Direction): boolean {
  return direction === 'undo' ? !undone : undone || hunks.length > 0;
}

/** The turns of the branch, the latest first. */
function* undoable({ conversation, snapshots }: Session): Generator<Selected> {
  for (const entries of splitTurns(conversation.branch).reverse()) {
    const files = Timelines.of(conversation)
      .workOf(entries)
      .map((work) => snapshots.file(work));
    const requests = files.filter((file) => canGo(file, 'undo')).map((file) => ({ file }));
    yield { turn: entries[0]?.id ?? '', requests };
  }
}

/** Each Undo, the latest first. Its turn may since have been retried, and be on no branch in view. */
function* redoable({ conversation, snapshots }: Session): Generator<Selected> {
  const timelines = Timelines.of(conversation);
  const undos = timelines.restores.filter(({ direction }) => direction === 'undo');
  for (const { turn, files } of undos.reverse()) {
    const records = new Map(files.map((file) => [file.path, file]));
    const calls = new Set(files.flatMap(({ path, calls }) => calls ?? timelines.of(path).callsOf(turn)));
    const entries = [...conversation.all].filter(({ id }) => calls.has(id));

    const requests = timelines.workOf(entries).flatMap((work) => {
      const [file, record] = [snapshots.file(work), records.get(work.change.path)];
      const hunks = record?.hunks?.flipped.filter((index) => file.standing.hunks.includes(index));
      return record && (hunks ? hunks.length > 0 : file.standing.undone) ? { file, hunks } : [];
    });
    yield { turn, requests };
  }
}

/** Goes on past the files that were kept or that failed, and comes back to them when nothing else is left. */
function nextOf(
  candidates: Iterable<Selected>,
  { conversation }: Session,
  direction: Direction,
): Selected | undefined {
  let passed: Selected | undefined;
  for (const { turn, requests } of candidates) {
    const left = new Set<string>();
    for (const entry of Timelines.of(conversation).restores.filter((each) => each.turn === turn)) {
      for (const { path } of entry.files) left.delete(path);
      for (const path of (entry.direction === direction && entry.left) || []) left.add(path);
    }

    const fresh = requests.filter(({ file }) => !left.has(file.change.path));
    if (fresh.length > 0) return { turn, requests: fresh };
    if (requests.length > 0) passed ??= { turn, requests };
  }
  return passed;
}
