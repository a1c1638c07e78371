import { t } from '@vscode/l10n';
import { titleOf, type Conversation } from '../conversation/conversation';
import type { Direction } from '../conversation/entries';
import {
  diskOf,
  isFolderAlone,
  sameState,
  type FileChange,
  type FileState,
  type RestoredFile,
} from '../conversation/file-change';
import type { Editor } from '../files/editor';
import { withLf } from '../text/lines';
import { linesOf, Patch, type Line, type Placement } from './hunks';
import type { Store } from './store';
import { isAbout, Timelines, type FileEvent, type Standing, type Timeline, type Work } from './timeline';
import { Version } from './version';

/** What an Undo or a Redo would make of a file, and whose work that would replace. */
export interface Plan {
  wanted: Version;
  /** Someone outside the conversation changed it. */
  foreign: boolean;
  /** The titles of other turns whose changes would go or come back with it. */
  turns: string[];
  record: RestoredFile;
}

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

  plan(direction: Direction, present: Version, hunks?: readonly number[]): Promise<Plan> {
    const { hunks: undone } = this.standing;
    const flipped = hunks ?? (direction === 'redo' && undone.length > 0 ? undone : undefined);
    return flipped ? this.planHunks(direction, present, flipped) : this.planWhole(direction, present);
  }

  recordOf(direction: Direction): RestoredFile {
    const { change, calls } = this;
    const [undo, back] = [direction === 'undo', this.span(direction).from.id];
    const [before, after] = undo ? [change.after, change.before] : [change.before, change.after];
    return { path: change.path, label: change.label, calls, back, before, after };
  }

  private get timeline(): Timeline {
    return Timelines.of(this.parts.conversation).of(this.change.path);
  }

  private load(state: FileState): Promise<Version> {
    return Version.stored(this.change.path, this.parts.editor, state, this.parts.store);
  }

  /** The first and last of the events that going this way reverses. */
  private span(direction: Direction): { from: FileEvent; to: FileEvent } {
    const { timeline, calls } = this;
    const moment = timeline.lastFlip(calls);
    const flip = timeline.events[moment];
    const own = timeline.trail().work.filter((event) => event.kind === 'call' && isAbout(event, calls));

    // Undo reverses the calls, unless it owes the user what a Redo overwrote.
    const owes =
      flip?.kind === 'restore' && isAbout(flip, calls) && (flip.file.overwrote ?? !flip.file.before);
    const resumed = own.some((event) => timeline.events.indexOf(event) > moment);
    const [from, to] = direction === 'redo' || (owes && !resumed) ? [flip, flip] : [own.at(-1), own[0]];
    if (!from || !to) throw new Error(t('No copy of it was kept.'));
    return { from, to };
  }

  private async planWhole(direction: Direction, present: Version): Promise<Plan> {
    const { events } = this.timeline;
    const { from, to } = this.span(direction);
    const format1 = from.kind === 'restore' && !from.file.before;
    const state = (format1 && (await this.parts.store.displaced(this.change, direction))) || from.before;
    if (['unkept', 'moved'].includes(diskOf(state)?.kind ?? ''))
      throw new Error(t('No copy of it was kept.'));

    const wanted = await this.fit(await this.load(state), present, events.indexOf(from));
    const plan = { wanted, foreign: false, turns: [], record: this.recordOf(direction) };
    if (!(await present.differsFrom(wanted))) return plan;

    // If the file is as those events left it, whatever came after them has been taken back.
    const moved = await this.differ(to.after, present);
    const now = moved ? events.length : events.indexOf(to) + 1;
    const { foreign, lost, gained } = await this.compare(events.indexOf(from), now, present);
    const work = moved ? [...gained, ...lost] : lost;
    const explained = !moved || work.some((event) => event.kind === 'hunks' || !isAbout(event, this.calls));
    return { ...plan, turns: this.otherTurns(work), foreign: foreign || !explained };
  }

  /** Text cannot be made unsaved again. It goes where the user put it: on disk, or away. */
  private async fit(wanted: Version, present: Version, moment: number): Promise<Version> {
    if (wanted.unsaved === undefined || present.unsaved !== undefined) return wanted;

    const later = this.timeline.events.slice(moment).flatMap(({ before, after }) => [before, after]);
    const states = [wanted.state, ...later, present.state];
    const end = states.findIndex(({ kind }) => kind !== 'buffer');
    const [last = wanted.state, next = present.state] = [states[end - 1], states[end]];
    const unsaved = await this.load(last);
    const discarded =
      unsaved.disk &&
      sameState(unsaved.disk, next) &&
      withLf(await unsaved.discarded.text()) !== withLf(await unsaved.text());

    const saved =
      withLf(await wanted.discarded.text()) === withLf(wanted.unsaved) && wanted.disk?.kind === 'file';
    return discarded || saved ? wanted.discarded : present.withLines(linesOf(wanted.unsaved), wanted);
  }

  /** What the file would lose and gain by going from one moment to another, the oldest first. */
  private async compare(target: number, now: number, present: Version) {
    const { timeline } = this;
    const [wanted, held] = [timeline.trail(target), timeline.trail(now)];
    const only = <T>(these: T[], those: T[]) => these.filter((each) => !those.includes(each));
    const [lost = [], gained = []] = [only(held.work, wanted.work), only(wanted.work, held.work)].map(
      (work) => work.filter((event) => !isFolderAlone(event)).reverse(),
    );

    // The gap that follows the later moment is in the file only if that moment is the present.
    let foreign = lost.some((event) => event.kind === 'call' && event.change.interleaved);
    for (const gap of only(held.gaps, wanted.gaps)) {
      const [earlier, next] = [timeline.events[gap - 1], timeline.events[gap]];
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
      return await (later instanceof Version ? later : await this.load(later)).differsFrom(
        await this.load(earlier),
      );
    } catch {
      return true;
    }
  }

  private async planHunks(direction: Direction, present: Version, indices: readonly number[]): Promise<Plan> {
    const placement = await this.place(present);
    if (!placement) throw new Error(t('It has changed too much for its changes to be found.'));

    const undo = direction === 'undo';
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
    const { foreign, lost } = await this.compare(
      events.indexOf(this.span('undo').to),
      events.length,
      present,
    );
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
