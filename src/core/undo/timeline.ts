// What has happened to each file, as the logs tell it. Every branch and every fork acts on the same files, so
// all of them count. This is the one source of what is undone, and of whose work a restore would replace.
//
//   0 turn A edits    1 turn B edits    2 Undo of A (back to 0)    3 Redo of A (back to 2)
//
// A whole restore returns the file to how it was just before an earlier event. So after 2 it holds neither turn's
// work, and after 3 both again. Where one event's `after` is not the next one's `before`, someone else changed it.
import type { Conversation } from '../conversation/conversation';
import type { Direction, Entry, EntryOf } from '../conversation/entries';
import {
  isFolderAlone,
  netChanges,
  sameState,
  spellOutFolders,
  type FileChange,
  type FileState,
  type RestoredFile,
} from '../conversation/file-change';
import { startsTurn } from '../conversation/turns';

interface Happening {
  /** The id of its entry. */
  id: string;
  /** The message that began the turn whose work it is about. */
  turn: EntryOf<'user'> | undefined;
  before: FileState;
  after: FileState;
}

export type FileEvent = Happening &
  (
    | { kind: 'call'; change: FileChange }
    // It returned the file to the moment just before the event at `back`.
    | { kind: 'restore'; calls: string[]; back: number; file: RestoredFile }
    | { kind: 'hunks'; calls: string[]; hunks: NonNullable<RestoredFile['hunks']>; file: RestoredFile }
  );

/** What some calls did to one file, all told. `calls` are the ids of their results. */
export interface Work {
  change: FileChange;
  calls: string[];
}

/** How much of some calls' work a file holds. `hunks` are those that were undone one by one. */
export interface Standing {
  undone: boolean;
  hunks: readonly number[];
}

/** One file's events, the oldest first. A moment is the number of events before it. */
export class Timeline {
  readonly events: FileEvent[] = [];

  /**
   * What went into the file as it was at a moment, the newest first. Between two events anyone may have changed
   * it, so `gaps` has each moment whose changes, if it had any, are in the file.
   */
  trail(moment = this.events.length): { work: FileEvent[]; gaps: number[] } {
    const [work, gaps]: [FileEvent[], number[]] = [[], []];
    for (let event; (event = this.events[moment - 1]);) {
      gaps.push(moment);
      if (event.kind !== 'restore') work.push(event);
      moment = event.kind === 'restore' ? event.back : moment - 1;
    }
    return { work, gaps };
  }

  standing(calls: readonly string[], moment?: number): Standing {
    const last = this.trail(moment).work.find((event) => isAbout(event, calls));
    if (last?.kind === 'hunks') return { undone: last.hunks.all, hunks: last.hunks.undone };
    return { undone: !last, hunks: [] };
  }

  /** The first and the last of the events that an Undo or a Redo of these calls takes back. */
  reversedBy(direction: Direction, calls: readonly string[]): { first?: FileEvent; last?: FileEvent } {
    const flip = this.events.findLast(
      ({ kind }, moment) =>
        kind !== 'call' && this.standing(calls, moment).undone !== this.standing(calls, moment + 1).undone,
    );
    if (direction === 'redo') return { first: flip, last: flip };

    // An Undo takes back the calls, unless a Redo has since overwritten the user's work, and promised it back.
    const own = this.trail().work.filter((event) => event.kind === 'call' && isAbout(event, calls));
    const [first, last] = [own.at(-1), own[0]];
    const promised =
      flip?.kind === 'restore' && isAbout(flip, calls) && (flip.file.overwrote ?? isFormat1(flip));
    const since = flip && last && this.events.indexOf(flip) > this.events.indexOf(last);
    return promised && since ? { first: flip, last: flip } : { first, last };
  }

  /** What the file would lose and gain by going from one moment to another, the oldest first. */
  compare(now: number, target: number): { lost: FileEvent[]; gained: FileEvent[]; lostGaps: number[] } {
    const [held, wanted] = [this.trail(now), this.trail(target)];
    const only = (these: FileEvent[], those: FileEvent[]) =>
      these.filter((event) => !those.includes(event) && !isFolderAlone(event)).reverse();
    return {
      lost: only(held.work, wanted.work),
      gained: only(wanted.work, held.work),
      lostGaps: held.gaps.filter((gap) => !wanted.gaps.includes(gap)),
    };
  }

  callsOf(turnId: string): string[] {
    return this.events.flatMap(({ id, kind, turn }) => (kind === 'call' && turn?.id === turnId ? id : []));
  }

  addRestore(id: string, entry: EntryOf<'restore'>, turn: Happening['turn'], file: RestoredFile): void {
    // Format 1 names only the turn and the direction. The rest follows from them.
    const { calls = this.callsOf(entry.turn) } = file;
    const own = this.events.filter((event) => calls.includes(event.id));
    const [first, last] = [own[0], own.at(-1)];
    if (!first || !last) return;

    const undo = entry.direction === 'undo';
    const { before = undo ? last.after : first.before, after = undo ? first.before : last.after } = file;
    const happening = { id, turn, before, after, calls, file };
    if (file.hunks) return void this.events.push({ ...happening, kind: 'hunks', hunks: file.hunks });

    const named = this.events.findIndex((event) => event.id === file.back);
    const back = named >= 0 ? named : undo ? this.events.indexOf(first) : this.events.indexOf(last) + 1;
    this.events.push({ ...happening, kind: 'restore', back });
  }
}

/** Such a restore recorded no states. What it overwrote is noted beside the store. */
export const isFormat1 = (event: FileEvent): boolean => event.kind === 'restore' && !event.file.before;

export function isAbout(event: FileEvent, calls: readonly string[]): boolean {
  return event.kind === 'call' ? calls.includes(event.id) : event.calls.some((id) => calls.includes(id));
}

/** The timelines of one conversation and its forks. */
export class Timelines {
  private static readonly built = new WeakMap<Conversation, Timelines>();

  /** Each once, the oldest first. */
  readonly restores: EntryOf<'restore'>[] = [];
  private readonly byPath = new Map<string, Timeline>();

  private constructor(
    private readonly sources: readonly unknown[],
    entries: readonly Entry[],
  ) {
    const turns = new Map<string | null, Happening['turn']>();
    const seen = new Set<string>();
    for (const entry of entries) {
      const turn = startsTurn(entry) ? entry : turns.get(entry.parent);
      if (!turns.has(entry.id)) turns.set(entry.id, turn);

      const id = originalId(entry);
      if (seen.has(id)) continue;
      seen.add(id);
      if (entry.type === 'result') this.addCall(entry, turn);
      if (entry.type === 'restore') {
        this.restores.push(entry);
        for (const file of entry.files) this.of(file.path).addRestore(id, entry, turns.get(entry.turn), file);
      }
    }
  }

  static of(conversation: Conversation): Timelines {
    // A branch grows in place, and is replaced by any other change to the log.
    const { forks, branch } = conversation;
    const sources = [forks, branch, branch.length];
    const known = this.built.get(conversation);
    if (known?.sources.every((source, index) => source === sources[index])) return known;

    // One log is in order, whatever the clock did.
    const all = [conversation, ...forks].flatMap((each) => [...each.all]);
    const timelines = new Timelines(sources, forks.length > 0 ? all.sort((a, b) => a.time - b.time) : all);
    this.built.set(conversation, timelines);
    return timelines;
  }

  of(path: string): Timeline {
    const timeline = this.byPath.get(path) ?? new Timeline();
    this.byPath.set(path, timeline);
    return timeline;
  }

  /** What these entries did to each file. With `held`, only what has not been undone. */
  workOf(entries: readonly Entry[], { held = false } = {}): Work[] {
    const done = entries
      .flatMap((entry) =>
        entry.type === 'result' ? (entry.changes ?? []).map((change) => ({ entry, change })) : [],
      )
      .filter(({ entry, change }) => !held || !this.of(change.path).standing([entry.id]).undone);
    const ids = new Set(done.map(({ entry }) => entry.id));

    return netChanges(done.map(({ change }) => change)).map((change) => {
      const own = this.of(change.path).events.filter(({ id }) => ids.has(id));
      // Undo stops short of a call that brought in something with no copy.
      const first = own.findIndex(({ before }) => sameState(before, change.before));
      return { change, calls: own.slice(Math.max(first, 0)).map(({ id }) => id) };
    });
  }

  private addCall({ id, changes = [] }: EntryOf<'result'>, turn: Happening['turn']): void {
    for (const change of changes.flatMap(spellOutFolders)) {
      const { events } = this.of(change.path);
      const { before, after } = change;
      if (events.at(-1)?.id !== id) events.push({ kind: 'call', id, turn, before, after, change });
    }
  }
}

/** A restore is copied to each branch whose model must hear of it. */
export function originalId(entry: Entry): string {
  return (entry.type === 'restore' && entry.copyOf) || entry.id;
}
