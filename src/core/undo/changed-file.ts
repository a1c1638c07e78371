import { t } from '@vscode/l10n';
import { titleOf, type Conversation } from '../conversation/conversation';
import type { Direction } from '../conversation/entries';
import {
  diskOf,
  sameState,
  type FileChange,
  type FileState,
  type RestoredFile,
} from '../conversation/file-change';
import type { Editor } from '../files/editor';
import { linesOf, Patch, type Line, type Placement } from './hunks';
import type { Store } from './store';
import {
  isAbout,
  isFormat1,
  Timelines,
  type FileEvent,
  type Standing,
  type Timeline,
  type Work,
} from './timeline';
import { Version } from './version';

/** What an Undo or a Redo would make of a file, and whose work that would replace. */
export interface Reversal {
  wanted: Version;
  /** Someone outside the conversation changed it. */
  foreign: boolean;
  /** The titles of other turns whose changes would go or come back with it. */
  turns: string[];
  record: RestoredFile;
  /** Another way, where there is one: it takes out only these calls' hunks, and replaces nobody's work. */
  sparing?: Reversal;
}

export const replacesOthers = ({ foreign, turns }: Reversal): boolean => foreign || turns.length > 0;

/** What some calls, usually those of one turn, did to one file. It works out how to go back and forth. */
export class ChangedFile {
  readonly change: FileChange;
  private readonly calls: string[];
  private patching: Promise<Patch | undefined> | undefined;

  constructor(
    { change, calls }: Work,
    private readonly parts: { conversation: Conversation; editor: Editor; store: Store },
  ) {
    this.change = change;
    this.calls = calls;
  }

  /** Another if a later call of the turn changes the file again. */
  get id(): string {
    return `${this.calls.at(-1) ?? ''} ${this.change.label}`;
  }

  get standing(): Standing {
    return this.timeline.standing(this.calls);
  }

  /** Whether the two are the ends of one move that needs no copy. */
  cameFrom({ change: { before, after } }: ChangedFile): boolean {
    const arrived = this.change.before.kind === 'absent' && this.change.after.kind === 'moved';
    return arrived && after.kind === 'absent' && sameState(before, this.change.after);
  }

  /** Throws if a copy is missing, as it is for an imported conversation. */
  async texts(): Promise<{ before: string; after: string }> {
    const [before, after] = [await this.load(this.change.before), await this.load(this.change.after)];
    // A command changes the disk beneath any unsaved text.
    const side = (version: Version) =>
      (before.unsaved === after.unsaved ? version.discarded : version).text();
    return { before: await side(before), after: await side(after) };
  }

  /** The file as the user sees it now. */
  async lines(): Promise<Line[] | undefined> {
    return (await Version.now(this.change.path, this.parts.editor)).lines();
  }

  /** Its hunks in the file as it is now. Undefined for a change that can only be undone whole. */
  async place(present?: Version, moment?: number): Promise<Placement | undefined> {
    const patch = await (this.patching ??= this.findPatch());
    const lines = patch && (await (present ?? this).lines());
    return lines && patch.place(this.timeline.standing(this.calls, moment).hunks, lines);
  }

  /** For the whole file, unless `hunks` are given. What was undone by hunks is redone by them. */
  async plan(direction: Direction, present: Version, hunks?: readonly number[]): Promise<Reversal> {
    if (hunks ?? (direction === 'redo' && this.standing.hunks.length > 0)) {
      return this.planHunks(direction, present, hunks);
    }

    const plan = await this.planWhole(direction, present);
    if (direction === 'redo' || !replacesOthers(plan)) return plan;
    const sparing = await this.planHunks(direction, present).catch(() => undefined);
    return sparing && !replacesOthers(sparing) ? { ...plan, sparing } : plan;
  }

  recordOf(direction: Direction): RestoredFile {
    const { change, calls } = this;
    const back = this.reversedBy(direction).first.id;
    const [before, after] =
      direction === 'undo' ? [change.after, change.before] : [change.before, change.after];
    return { path: change.path, label: change.label, calls, back, before, after };
  }

  private get timeline(): Timeline {
    return Timelines.of(this.parts.conversation).of(this.change.path);
  }

  private load(state: FileState): Promise<Version> {
    return Version.stored(this.change.path, this.parts.editor, state, this.parts.store);
  }

  private reversedBy(direction: Direction): { first: FileEvent; last: FileEvent } {
    const { first, last } = this.timeline.reversedBy(direction, this.calls);
    if (!first || !last) throw new Error(t('No copy of it was kept.'));
    return { first, last };
  }

  private async planWhole(direction: Direction, present: Version): Promise<Reversal> {
    const { events } = this.timeline;
    const { first, last } = this.reversedBy(direction);
    const kind = diskOf(first.before)?.kind;
    if (kind === 'unkept' || kind === 'moved') throw new Error(t('No copy of it was kept.'));

    const target = events.indexOf(first);
    const displaced = isFormat1(first) ? await this.parts.store.displaced(this.change, direction) : undefined;
    const wanted = await this.fit(await this.load(displaced ?? first.before), present, target);
    const plan = { wanted, foreign: false, turns: [], record: this.recordOf(direction) };
    if (!(await present.differsFrom(wanted))) return plan;

    // If the file is as those events left it, whatever came after them has been taken back.
    if (!(await this.differ(last.after, present))) {
      const { foreign, lost } = await this.compare(events.indexOf(last) + 1, target, present);
      return { ...plan, foreign, turns: this.otherTurns(lost) };
    }

    // A difference that no other turn and no undone hunk explains is someone else's.
    const { foreign, lost, gained } = await this.compare(events.length, target, present);
    const turns = this.otherTurns([...gained, ...lost]);
    const explained = turns.length > 0 || [...gained, ...lost].some(({ kind }) => kind === 'hunks');
    return { ...plan, turns, foreign: foreign || !explained };
  }

  /** Text cannot be made unsaved again. It goes where the user put it: on disk, or away. */
  private async fit(wanted: Version, present: Version, moment: number): Promise<Version> {
    if (wanted.unsaved === undefined || present.unsaved !== undefined) return wanted;

    // It was discarded if, when the file stopped being unsaved, the disk stayed as it was.
    const later = this.timeline.events.slice(moment).flatMap(({ before, after }) => [before, after]);
    const states = [wanted.state, ...later, present.state];
    const end = states.findIndex(({ kind }) => kind !== 'buffer');
    const last = await this.load(states[end - 1] ?? wanted.state);
    const diskStayed = last.disk && sameState(last.disk, states[end] ?? present.state);
    const discarded = diskStayed && (await last.differsFrom(last.discarded));

    const needed = !discarded && (await wanted.differsFrom(wanted.discarded));
    return needed ? present.withLines(linesOf(wanted.unsaved), wanted) : wanted.discarded;
  }

  /** The timeline's comparison, and whether the file would lose a change that it does not record. */
  private async compare(now: number, target: number, present: Version) {
    const { events } = this.timeline;
    const { lost, gained, lostGaps } = this.timeline.compare(now, target);

    let foreign = lost.some((event) => event.kind === 'call' && event.change.interleaved);
    for (const gap of lostGaps) {
      const [earlier, next] = [events[gap - 1], events[gap]];
      // What was changed after `now` is in the file only if `now` is the present.
      if (!earlier || (gap === now && next)) continue;
      foreign ||= await this.differ(earlier.after, next?.before ?? present);
    }
    return { foreign, lost, gained };
  }

  private otherTurns(work: readonly FileEvent[]): string[] {
    const turns = new Set(work.flatMap((event) => (!isAbout(event, this.calls) && event.turn) || []));
    return [...turns].map((turn) => titleOf([turn]));
  }

  /** Without their copies, two states that are not the same must be taken to differ. */
  private async differ(earlier: FileState, later: FileState | Version): Promise<boolean> {
    if (sameState(earlier, later instanceof Version ? later.state : later)) return false;
    try {
      const version = later instanceof Version ? later : await this.load(later);
      return await version.differsFrom(await this.load(earlier));
    } catch {
      return true;
    }
  }

  /** All of them, unless `only` is given. */
  private async planHunks(
    direction: Direction,
    present: Version,
    only?: readonly number[],
  ): Promise<Reversal> {
    const placement = await this.place(present);
    if (!placement) throw new Error(t('It has changed too much for its changes to be found.'));

    const undo = direction === 'undo';
    const indices = only ?? [...placement.hunks.keys()];
    const chosen = [...placement.hunks.entries()].filter(([index]) => indices.includes(index));
    const replacements = new Map<number, readonly Line[]>();
    for (const [index, hunk] of chosen.filter(([, { undone }]) => undone !== undo)) {
      replacements.set(index, (await this.overwrittenIn(index)) ?? (undo ? hunk.before : hunk.after));
    }

    const undone = placement.hunks.flatMap((hunk, index) =>
      (indices.includes(index) ? undo : hunk.undone) ? [index] : [],
    );
    const hunks = {
      flipped: chosen.map(([index]) => index),
      lines: chosen.map(([, { start }]) => start + 1),
      undone,
      all: undone.length === placement.hunks.length && !this.outlastsItsHunks(present),
    };
    const { path, label } = this.change;
    const wanted = await present.withLines(placement.replace(replacements));
    const plan = { wanted, foreign: false, turns: [], record: { path, label, calls: this.calls, hunks } };
    if (!chosen.some(([index, { edited }]) => edited && replacements.has(index))) return plan;

    const { events } = this.timeline;
    const since = events.indexOf(this.reversedBy('undo').last);
    const { foreign, lost } = await this.compare(events.length, since, present);
    const turns = this.otherTurns(lost);
    return { ...plan, turns, foreign: foreign || turns.length === 0 };
  }

  /** Hunks do not reach a file's mode, nor the disk beneath its unsaved text. */
  private outlastsItsHunks({ disk, unsaved }: Version): boolean {
    const original = diskOf(this.change.before);
    if (original?.kind !== 'file' || disk?.kind !== 'file') return false;
    return original.mode !== disk.mode || (unsaved !== undefined && original.hash !== disk.hash);
  }

  /** The lines that the hunk's last flip took the place of, if the user had edited them. */
  private async overwrittenIn(index: number): Promise<Line[] | undefined> {
    const { timeline, calls } = this;
    const flip = timeline
      .trail()
      .work.find(
        (event) => event.kind === 'hunks' && isAbout(event, calls) && event.hunks.flipped.includes(index),
      );
    if (flip?.kind !== 'hunks' || !flip.file.overwrote) return undefined;

    const then = await this.place(await this.load(flip.before), timeline.events.indexOf(flip));
    const hunk = then?.hunks[index];
    return hunk?.edited ? then?.lines.slice(hunk.start, hunk.end) : undefined;
  }

  /** From before the first call to after the last, less what the user changed between them. */
  private async findPatch(): Promise<Patch | undefined> {
    const own = this.timeline.events.filter((event) => event.kind === 'call' && isAbout(event, this.calls));
    if (own.some((event) => event.kind === 'call' && event.change.interleaved)) return undefined;

    const [first, last] = [await this.load(this.change.before), await this.load(this.change.after)];
    let base = await first.lines();
    for (const [index, { before }] of own.entries()) {
      const left = own[index - 1]?.after;
      if (!base || !left || sameState(left, before)) continue;
      const [ours, theirs] = [await (await this.load(left)).lines(), await (await this.load(before)).lines()];
      const placement = ours && theirs && Patch.between(base, ours)?.place([], theirs);
      // A hunk that the user has edited is theirs from then on.
      const intact = [...(placement?.hunks.entries() ?? [])].filter(([, hunk]) => !hunk.edited);
      base = placement?.replace(new Map(intact.map(([place, hunk]) => [place, hunk.before])));
    }

    const result = await last.lines();
    const patch =
      base && result && (await first.isEncodedLike(last)) ? Patch.between(base, result) : undefined;
    return patch?.hunks.length ? patch : undefined;
  }
}
