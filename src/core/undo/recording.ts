// The record of what one call changed, and how it is made for a tool that names its files beforehand.
import { readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { t } from '@vscode/l10n';
import type { ChangeAction } from '../agent/action';
import type { Tracked } from '../agent/tool';
import {
  diskOf,
  netChanges,
  parentsOf,
  sameState,
  type DiskState,
  type FileChange,
  type FileState,
  type Lines,
} from '../conversation/file-change';
import type { Editor } from '../files/editor';
import { namesIn } from '../files/file-errors';
import type { Workspace } from '../files/workspace';
import { isInGitFolder } from './git';
import { countChangedLines } from './hunks';
import { ALWAYS_IGNORED } from './manifest';
import { isSameFile, sameEntry, stateOfOther, tryReadingEntry, type DiskEntry } from './scan';
import { MAX_CHANGES, MAX_FILE_BYTES, MEGABYTE, type Store } from './store';

const ABSENT = { kind: 'absent' } as const;

/** Collects what one call changed, keeping the contents as it goes. */
export class Recording {
  private readonly changes: FileChange[] = [];
  private readonly notes = new Set<string>();
  private readonly turnStart: Map<string, FileState>;

  constructor(
    private readonly store: Store,
    readonly workspace: Workspace,
    private readonly earlier: readonly FileChange[],
  ) {
    this.turnStart = new Map(earlier.toReversed().map(({ path, before }) => [path, before]));
  }

  get tracked(): Tracked {
    return { changes: netChanges(this.changes), untracked: [...this.notes] };
  }

  /** Nothing so far is beyond Undo. */
  get complete(): boolean {
    return this.notes.size === 0;
  }

  /** What the turn has once moved as one thing must stay one, or the two moves would not add up. */
  wasMovedWhole({ inode }: DiskEntry): boolean {
    return this.earlier.some(({ after }) => after.kind === 'moved' && after.inode === inode);
  }

  note(sentence: string): void {
    this.notes.add(sentence);
  }

  noteTooMany(): void {
    this.note(t('More than {0} files changed at once, and Undo does not cover them all.', MAX_CHANGES));
  }

  noteRepository(): void {
    this.note(t('Undo never writes to a .git folder, so it cannot put back what changed there.'));
  }

  /** A state that Undo leaves alone, and why. */
  unkept(sentence: string): DiskState {
    this.note(sentence);
    return { kind: 'unkept' };
  }

  /** The state of what `entry` describes, with a copy of a file's bytes in the store. */
  async keep(entry: DiskEntry | undefined, read = readOrExplain): Promise<DiskState> {
    if (entry?.kind !== 'file') return stateOfOther(entry);
    if (entry.size > MAX_FILE_BYTES) {
      return this.unkept(t('Undo keeps no copy of files larger than {0} MB.', MAX_FILE_BYTES / MEGABYTE));
    }
    try {
      return { kind: 'file', hash: await this.store.keep(await read(entry)), mode: entry.mode };
    } catch (error) {
      return this.unkept((error as Error).message);
    }
  }

  /** The state of a file with the editor's unsaved text, if it has any, above it. */
  async keepUnsaved(text: string | undefined, disk: DiskState): Promise<FileState> {
    if (text === undefined || disk.kind === 'link') return disk;
    try {
      return { kind: 'buffer', hash: await this.store.keep(Buffer.from(text)), disk };
    } catch (error) {
      return this.unkept((error as Error).message);
    }
  }

  async add(change: Omit<FileChange, 'label'>): Promise<void> {
    const { path, before, after } = change;
    if (sameState(before, after)) return;
    const start = this.turnStart.get(path);
    const lines = await this.count(before, after);
    const turnLines = start && (await this.count(start, after));
    const label = this.workspace.label(path);
    this.changes.push({ ...change, label, ...(lines && { lines }), ...(turnLines && { turnLines }) });
  }

  async addMove(from: string, to: string, state: DiskState): Promise<void> {
    await this.add({ path: from, before: state, after: ABSENT });
    await this.add({ path: to, before: ABSENT, after: state });
  }

  private async count(from: FileState, to: FileState): Promise<Lines | undefined> {
    const beneath = from.kind === 'buffer' && to.kind === 'buffer' && from.hash === to.hash;
    const [before, after] = await Promise.all(
      (beneath ? [diskOf(from), diskOf(to)] : [from, to]).map(async (state) => {
        if (state?.kind === 'absent') return Buffer.alloc(0);
        return state && 'hash' in state ? this.store.read(state.hash).catch(() => undefined) : undefined;
      }),
    );
    return before && after && countChangedLines(before, after);
  }
}

function readOrExplain({ path }: DiskEntry): Promise<Buffer> {
  return readFile(path).catch((cause: unknown) => {
    throw new Error(t('Undo keeps no copy of files that it cannot read.'), { cause });
  });
}

/** Whether all that a change replaces or deletes can be copied into this much room. A move needs no copy. */
export function canKeep({ files }: ChangeAction, room: number): boolean {
  const replaced = files.filter(({ change }) => change !== 'move').map(({ target }) => target.path);
  const entries = replaced.flatMap((path) => walk(path, () => true));
  const sizes = entries.map(({ kind, size }) => (kind === 'file' ? size : 0));
  return (
    entries.length <= MAX_CHANGES &&
    ![...replaced, ...entries.map(({ path }) => path)].some(isInGitFolder) &&
    sizes.every((size) => size <= MAX_FILE_BYTES) &&
    sizes.reduce((sum, size) => sum + size, 0) <= room
  );
}

/** Keeps what a tool is about to change. Call the result afterwards, to record it. */
export async function followChange({ files }: ChangeAction, editor: Editor, recording: Recording) {
  const folders = new Set(files.flatMap(({ target, destination = target }) => parentsOf(destination.path)));
  const missing = [...folders].filter((folder) => !tryReadingEntry(folder));
  const endings: (() => Promise<void>)[] = [];
  for (const { target, destination } of files) {
    const { path } = target;
    endings.push(
      await (destination
        ? followMove(path, destination.path, recording)
        : followPath(path, editor, recording)),
    );
  }

  return async () => {
    for (const path of missing)
      await recording.add({ path, before: ABSENT, after: stateOfOther(tryReadingEntry(path)) });
    for (const end of endings) await end();
  };
}

async function followPath(top: string, editor: Editor, recording: Recording) {
  const keep = async (path: string, entry: DiskEntry | undefined) =>
    recording.keepUnsaved(editor.unsavedText(path), await recording.keep(entry));
  const entries = walk(top, ({ path }) => !isInGitFolder(path));
  if (entries.length > MAX_CHANGES) recording.noteTooMany();

  const kept: { path: string; entry?: DiskEntry; before: FileState }[] = [];
  const places = entries.slice(0, MAX_CHANGES).map((entry) => ({ path: entry.path, entry }));
  for (const { path, entry } of places.length > 0 ? places : [{ path: top, entry: undefined }]) {
    if (isInGitFolder(path)) recording.noteRepository();
    else kept.push({ path, entry, before: await keep(path, entry) });
  }

  return async () => {
    for (const { path, entry, before } of kept) {
      const now = tryReadingEntry(path);
      const untouched = before.kind === 'unkept' && entry && now && sameEntry(entry, now);
      if (!untouched) await recording.add({ path, before, after: await keep(path, now) });
    }
  };
}

/** Files are copied, so that edits before and after the move net out with it. What is too large goes as one thing. */
async function followMove(from: string, to: string, recording: Recording) {
  const bulky = (entry: DiskEntry) =>
    entry.kind === 'folder'
      ? ALWAYS_IGNORED.includes(basename(entry.path)) || recording.wasMovedWhole(entry)
      : entry.size > MAX_FILE_BYTES || basename(entry.path) === '.git';
  const entries = walk(from, (entry) => !bulky(entry));
  const asOne = entries.length > MAX_CHANGES / 2;

  const kept = new Map<string, DiskState>();
  for (const entry of asOne ? entries.slice(0, 1) : entries) {
    kept.set(
      entry.path,
      asOne || bulky(entry) ? { kind: 'moved', inode: entry.inode } : await recording.keep(entry),
    );
  }
  // Where letter case is ignored, the new name may already lead to the file itself.
  const [source, occupant] = [entries[0], tryReadingEntry(to)];
  const replaced =
    source && occupant && isSameFile(source, occupant) ? ABSENT : await recording.keep(occupant);

  return async () => {
    if (!source || namesIn(dirname(from))?.includes(basename(from))) return;
    await recording.add({ path: to, before: replaced, after: ABSENT });
    for (const [path, state] of kept) await recording.addMove(path, to + path.slice(from.length), state);
  };
}

/** Breadth first, so that a folder's own files come before those of its dependencies. It stops past the limit. */
function walk(top: string, enters: (folder: DiskEntry) => boolean): DiskEntry[] {
  const paths = [top];
  const entries: DiskEntry[] = [];
  for (const path of paths) {
    const entry = tryReadingEntry(path);
    if (entry && entries.push(entry) > MAX_CHANGES) break;
    if (entry?.kind === 'folder' && enters(entry))
      for (const name of namesIn(path) ?? []) paths.push(join(path, name));
  }
  return entries;
}
