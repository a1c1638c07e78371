// One Undo or Redo. A whole file goes back to a moment of its timeline; single hunks are flipped where they now
// are. Every question is asked before anything is written.
import { rename, rmdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { t } from '@vscode/l10n';
import type { Direction } from '../conversation/entries';
import {
  describeChange,
  diskOf,
  foldersOf,
  parentsOf,
  sameState,
  type FileChange,
  type RestoredFile,
} from '../conversation/file-change';
import type { Editor } from '../files/editor';
import type { Workspace } from '../files/workspace';
import { replacesOthers, type ChangedFile, type Reversal } from './changed-file';
import { isInGitFolder } from './git';
import { readEntry } from './scan';
import type { Store } from './store';
import { makeParents, Version } from './version';

export interface Conflict extends Pick<Reversal, 'foreign' | 'turns'> {
  /** It is not in the workspace. */
  outside: boolean;
  /** `spare` is an answer: the turn's own hunks can be undone alone. */
  canSpare: boolean;
  direction: Direction;
  label: string;
  /** The text there now, and the text that would replace it. */
  current: string;
  wanted: string;
}

export type OnConflict = (conflict: Conflict) => Promise<'overwrite' | 'spare' | 'skip' | 'cancel'>;

export interface Restored {
  /** Includes files that were already as wanted. A skipped file is in neither list. */
  files: RestoredFile[];
  failed: { label: string; reason: string }[];
}

/** A file, or some of its hunks. */
export interface Request {
  file: ChangedFile;
  hunks?: readonly number[];
}

interface Step extends Reversal {
  change: FileChange;
  /** What was there when the step was planned. */
  present: Version;
  outside: boolean;
}

export class Restore {
  private readonly result: Restored = { files: [], failed: [] };
  /** The links that this restore replaces. What lies behind them now is not its concern. */
  private readonly links = new Set<string>();

  constructor(
    private readonly parts: { workspace: Workspace; editor: Editor; store: Store },
    private readonly direction: Direction,
    private readonly onConflict: OnConflict,
  ) {}

  /** Undefined if the user cancels. */
  async run(requests: readonly Request[]): Promise<Restored | undefined> {
    const all = requests.map(({ file }) => file);
    const moves = this.pairMoves(all);
    const paired = new Set(moves.flat());
    const single = requests.filter(({ file }) => !paired.has(file));
    const lost = this.direction === 'undo' ? await this.findLost(single) : undefined;

    const steps: Step[] = [];
    for (const request of single.sort((a, b) => a.file.change.path.length - b.file.change.path.length)) {
      const step = await this.attempt(request.file.change, () => this.plan(request, lost));
      const answer = step && (await this.ask(step));
      if (answer === 'cancel') return undefined;
      if (step && answer === 'overwrite') steps.push(step);
      else if (step?.sparing && answer === 'spare') steps.push({ ...step, ...step.sparing });
      else this.links.delete(request.file.change.path);
    }

    // Removals go first and from the inside out, since a file may have to take a folder's place.
    const removes = ({ wanted }: Step) => wanted.disk?.kind === 'absent';
    for (const step of steps.filter(removes).reverse()) {
      await this.attempt(step.change, () => this.apply(step));
      await this.prune(step.change);
    }
    for (const [from, to] of moves) {
      await this.attempt(from.change, () => this.move(from, to));
      await this.prune(from.change);
    }
    for (const step of steps.filter((step) => !removes(step))) {
      await this.attempt(step.change, () => this.apply(step));
    }

    const order = new Map(all.map(({ change }, index) => [change.path, index]));
    this.result.files.sort((a, b) => (order.get(a.path) ?? 0) - (order.get(b.path) ?? 0));
    return this.result;
  }

  /** Where each thing that was moved whole is now, and where it is to go. */
  private pairMoves(files: readonly ChangedFile[]): [ChangedFile, ChangedFile][] {
    const ends = files.filter(({ change }) => [change.before.kind, change.after.kind].includes('moved'));
    return ends.flatMap((arrival): [ChangedFile, ChangedFile][] => {
      const departure = ends.find((other) => arrival.cameFrom(other));
      return !departure ? [] : this.direction === 'undo' ? [[arrival, departure]] : [[departure, arrival]];
    });
  }

  /** A deleted file that cannot be put back. A new one may be what is left of it, as an archive is. */
  private async findLost(requests: readonly Request[]): Promise<FileChange | undefined> {
    for (const { change } of requests.map(({ file }) => file)) {
      const before = diskOf(change.before);
      if (describeChange(change).change !== 'deleted') continue;
      if (before?.kind === 'unkept' || before?.kind === 'moved') return change;
      if (before?.kind === 'file' && !(await this.parts.store.has(before.hash))) return change;
    }
    return undefined;
  }

  private async plan({ file, hunks }: Request, lost: FileChange | undefined): Promise<Step> {
    const { change } = file;
    const { path, before, after } = change;
    if (!describeChange(change).restorable || before.kind === 'moved' || after.kind === 'moved') {
      throw new Error(t('No copy of it was kept.'));
    }
    if (lost && before.kind === 'absent' && after.kind === 'file') {
      throw new Error(
        t('It was left, since it may be all that remains of {0}. Revert removes it.', lost.label),
      );
    }

    const { editor } = this.parts;
    const replacedLink = parentsOf(path).findLast((parent) => this.links.has(parent));
    const { outside } = await this.locate(replacedLink ?? path);
    const present = replacedLink
      ? new Version(path, editor, { kind: 'absent' })
      : await Version.now(path, editor);
    if (present.disk?.kind === 'link') this.links.add(path);
    return { ...(await file.plan(this.direction, present, hunks)), change, present, outside };
  }

  private async ask(step: Step) {
    const { change, present, wanted, foreign, turns, outside } = step;
    const touchesOutside = outside && !sameState(present.state, wanted.state);
    if (!replacesOthers(step) && !touchesOutside) return 'overwrite';

    // Not the log's label, which an imported conversation could make up.
    const label = this.parts.workspace.label((await this.locate(change.path)).path);
    const texts = { current: await present.text(), wanted: await wanted.text() };
    const canSpare = step.sparing !== undefined;
    return this.onConflict({ foreign, turns, outside, canSpare, direction: this.direction, label, ...texts });
  }

  /** A question can stay open for minutes, so this looks again. */
  private async apply({ change, wanted, record, foreign, ...planned }: Step): Promise<void> {
    const { editor, store } = this.parts;
    const { outside } = await this.locate(change.path);
    const present = await Version.now(change.path, editor);

    // Where letter case is ignored, an earlier step may have removed this file under its other name.
    const unchanged = sameState(present.state, planned.present.state) || present.state.kind === 'absent';
    const done = sameState(present.state, wanted.state);
    if ((!unchanged && !done) || (outside && !planned.outside)) {
      throw new Error(t('It changed again in the meantime.'));
    }

    const before = await present.keepIn(store);
    await wanted.replace(present, change);
    const after = await (await Version.now(change.path, editor)).keepIn(store);
    this.result.files.push({ ...record, before, after, ...(foreign && { overwrote: true }) });
  }

  /** A rename loses nothing, so it needs no question. It only must not land on anything. */
  private async move(from: ChangedFile, to: ChangedFile): Promise<void> {
    const [source, target] = [from.change.path, to.change.path];
    // A repository may go back with its folder, but nothing else may become one.
    const carriesRepository = basename(source) === '.git' && basename(target) === '.git';
    for (const path of [source, target]) {
      const { outside } = await this.locate(carriesRepository ? dirname(path) : path);
      if (outside) throw new Error(t('It is outside the workspace.'));
    }

    const moved = from.change[this.direction === 'undo' ? 'after' : 'before'];
    const [here, there] = [readEntry(source), readEntry(target)];
    if (moved.kind !== 'moved' || ![here?.inode, there?.inode].includes(moved.inode)) {
      throw new Error(t('It is no longer where the turn left it.'));
    }
    if (here?.inode === moved.inode) {
      if (there && there.inode !== here.inode) throw new Error(t('{0} is in its way.', to.change.label));
      await makeParents(to.change);
      await rename(source, target);
    }
    this.result.files.push(...[from, to].map((file) => file.recordOf(this.direction)));
  }

  /** Removes the folders that came with a file, if they are empty. */
  private async prune(change: FileChange): Promise<void> {
    for (const [folder] of foldersOf(change)) {
      const place = await this.locate(folder).catch(() => undefined);
      if (place && !place.outside) await rmdir(folder).catch(() => undefined);
    }
  }

  /** Where a path leads now. The path itself may be a link, which is replaced and never followed. */
  private async locate(path: string): Promise<{ path: string; outside: boolean }> {
    if (resolve(path) !== path) throw new Error(t('Its path belongs to another computer.'));
    const folder = await this.parts.workspace.resolve(dirname(path));
    const real = join(folder.path, basename(path));
    if (isInGitFolder(real)) throw new Error(t('Undo never writes to a .git folder.'));
    return { path: real, outside: folder.outside };
  }

  private async attempt<T>({ label }: FileChange, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.result.failed.push({ label, reason: (error as Error).message });
      return undefined;
    }
  }
}
