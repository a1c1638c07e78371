import { basename, dirname, join, resolve } from 'node:path';
import { t } from '@vscode/l10n';
import type { Direction } from '../conversation/entries';
import {
  describeChange,
  foldersOf,
  netChanges,
  parentsOf,
  sameState,
  type FileChange,
  type FileState,
} from '../conversation/file-change';
import type { Editor } from '../files/editor';
import type { Workspace } from '../files/workspace';
import type { Displaced } from './displaced';
import { isInGitFolder } from './git';
import { Present } from './present';
import { put, removeIfEmpty } from './put';
import type { Store } from './store';
import { textOf } from './texts';

export interface Conflict {
  /** `changed`: it holds work that the turn did not write. `outside`: it is not in the workspace. */
  reason: 'changed' | 'outside';
  direction: Direction;
  path: string;
  label: string;
  /** The text there now, and the text that would replace it. */
  current: string;
  wanted: string;
}

export type OnConflict = (conflict: Conflict) => Promise<'overwrite' | 'skip' | 'cancel'>;

export interface Restored {
  /** Includes files that were already as wanted. A skipped file is in neither list. */
  restored: FileChange[];
  failed: { label: string; reason: string }[];
}

interface Parts {
  workspace: Workspace;
  editor: Editor;
  store: Store;
  displaced: Displaced;
}

interface Step {
  change: FileChange;
  /** To be put in order: more than one only for a file and its unsaved text. */
  wanted: FileState[];
  /** What was there when the step was planned. */
  stamp: string;
  overwrites: boolean;
  outside: boolean;
}

/** One Undo or Redo. It asks every question first, then writes. */
export class Restore {
  private readonly result: Restored = { restored: [], failed: [] };
  /** The links that this restore replaces. What lies behind them now is not its concern. */
  private readonly links = new Set<string>();

  constructor(
    private readonly parts: Parts,
    private readonly direction: Direction,
  ) {}

  async run(changes: readonly FileChange[], onConflict: OnConflict): Promise<Restored> {
    const steps: Step[] = [];
    const net = netChanges(changes).sort((a, b) => a.path.length - b.path.length);
    const lost = this.direction === 'undo' ? await this.findLost(net) : undefined;
    for (const change of net) {
      const planned = await this.attempt(change, () => this.plan(change, lost));
      const answer = planned?.conflict && (await onConflict(planned.conflict));
      if (answer === 'cancel') return { restored: [], failed: [] };
      if (answer === 'skip') this.links.delete(change.path);
      else if (planned) steps.push(planned.step);
    }

    // Removals go first and from the inside out, since a file may have to take a folder's place.
    const removes = ({ wanted }: Step) => wanted.every(({ kind }) => kind === 'absent');
    for (const step of steps.filter(removes).reverse()) {
      await this.attempt(step.change, () => this.apply(step));
      for (const [folder] of foldersOf(step.change)) await this.prune(folder);
    }
    for (const step of steps.filter((step) => !removes(step))) {
      await this.attempt(step.change, () => this.apply(step));
    }
    return this.result;
  }

  /** A deleted file that cannot be put back. A new one may be what is left of it, as an archive is. */
  private async findLost(changes: readonly FileChange[]): Promise<FileChange | undefined> {
    for (const change of changes.filter(({ after }) => after.kind === 'absent')) {
      const { before } = change;
      if (before.kind === 'unkept' || ('hash' in before && !(await this.parts.store.has(before.hash))))
        return change;
    }
    return undefined;
  }

  private async plan(
    change: FileChange,
    lost: FileChange | undefined,
  ): Promise<{ step: Step; conflict: Conflict | undefined }> {
    const { editor, displaced } = this.parts;
    const { path, before, after } = change;
    if (resolve(path) !== path) throw new Error(t('Its path belongs to another computer.'));
    if (!describeChange(change).restorable) throw new Error(t('No copy of it was kept.'));

    if (lost && before.kind === 'absent' && after.kind === 'file') {
      throw new Error(
        t('It was left, since it may be all that remains of {0}. Revert removes it.', lost.label),
      );
    }

    const [expected, opposite] = this.direction === 'undo' ? [after, before] : [before, after];
    const wanted = (await displaced.find(change, this.direction)) ?? [opposite];
    const replacedLink = parentsOf(path).findLast((parent) => this.links.has(parent));
    const place = await this.locate(replacedLink ?? path);
    const present = replacedLink ? Present.NOTHING : await Present.at(path, editor);
    if (present.disk.kind === 'link') this.links.add(path);

    const pending = !(await isAll(present, wanted));
    const holdsUserWork = this.direction === 'undo' && change.interleaved === true;
    const overwrites = pending && (holdsUserWork || !(await present.is(expected)));
    const step = { change, wanted, stamp: present.stamp, overwrites, outside: place.outside };
    const asks = pending && (overwrites || place.outside);
    return { step, conflict: asks ? await this.describe(step, present, place.path) : undefined };
  }

  private async describe(
    { change, wanted, outside }: Step,
    present: Present,
    path: string,
  ): Promise<Conflict> {
    const { editor, store, workspace } = this.parts;
    const encoding = editor.encoding(change.path);
    const onDisk = () => Promise.resolve(present.bytes ?? Buffer.alloc(0));
    return {
      reason: outside ? 'outside' : 'changed',
      direction: this.direction,
      path,
      // Not the log's label, which an imported conversation could make up.
      label: workspace.label(path),
      current: present.unsaved ?? (await textOf(present.disk, onDisk, encoding)),
      wanted: await textOf(wanted.at(-1) ?? present.disk, (hash) => store.read(hash), encoding),
    };
  }

  /** A question can stay open for minutes, so this looks again. */
  private async apply({ change, wanted, stamp, overwrites, outside }: Step): Promise<void> {
    const { editor, displaced } = this.parts;
    const place = await this.locate(change.path);
    const present = await Present.at(change.path, editor);

    if (!(await isAll(present, wanted))) {
      // Where letter case is ignored, an earlier step may have removed this file under its other name.
      const unchanged = present.stamp === stamp || present.disk.kind === 'absent';
      if (!unchanged || (place.outside && !outside)) throw new Error(t('It changed again in the meantime.'));
      if (overwrites) await displaced.keep(change, this.direction, present);
      for (const state of wanted) await put(change, state, this.parts);
    }
    await displaced.forget(change, this.direction);
    this.result.restored.push(change);
  }

  private async prune(folder: string): Promise<void> {
    const place = await this.parts.workspace.resolve(folder).catch(() => undefined);
    if (place && !place.outside && !isInGitFolder(place.path)) await removeIfEmpty(folder);
  }

  /** Where a path leads now. The path itself may be a link, which is replaced and never followed. */
  private async locate(path: string): Promise<{ path: string; outside: boolean }> {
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

async function isAll(present: Present, states: FileState[]): Promise<boolean> {
  const [state, buffer] = states;
  if (!state || !buffer) return !state || present.is(state);
  return sameState(present.disk, state) && present.is(buffer);
}
