import { readFile } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import type { Tracked } from '../agent/tool';
import {
  netChanges,
  sameState,
  type FileChange,
  type FileState,
  type Lines,
} from '../conversation/file-change';
import type { Workspace } from '../files/workspace';
import { countChangedLines } from './changed-lines';
import type { DiskEntry } from './disk-entry';
import { MAX_CHANGES, MAX_FILE_BYTES, MEGABYTE, type Store } from './store';

/** Collects what one tool call changed, keeping the contents as it goes. */
export class Recording {
  private readonly changes: FileChange[] = [];
  private readonly notes = new Set<string>();
  private readonly turnStart: Map<string, FileState>;

  constructor(
    private readonly store: Store,
    private readonly workspace: Workspace,
    earlier: readonly FileChange[],
  ) {
    this.turnStart = new Map(earlier.toReversed().map(({ path, before }) => [path, before]));
  }

  get tracked(): Tracked {
    return { changes: netChanges(this.changes), untracked: [...this.notes] };
  }

  note(sentence: string): void {
    this.notes.add(sentence);
  }

  noteTooMany(): void {
    this.note(t('More than {0} files changed at once, and Undo does not cover them all.', MAX_CHANGES));
  }

  /** The state of what `entry` describes, with a copy of a file's bytes in the store. */
  async keep(entry: DiskEntry | undefined, read: () => Promise<Buffer>): Promise<FileState> {
    if (entry?.kind !== 'file') return stateOfOther(entry);
    if (entry.size > MAX_FILE_BYTES) {
      return this.unkept(t('Undo keeps no copy of files larger than {0} MB.', MAX_FILE_BYTES / MEGABYTE));
    }
    try {
      return { kind: 'file', hash: await this.store.keep(await read()), mode: entry.mode };
    } catch (error) {
      return this.unkept((error as Error).message);
    }
  }

  keepFromDisk(path: string, entry: DiskEntry | undefined): Promise<FileState> {
    return this.keep(entry, () =>
      readFile(path).catch((cause: unknown) => {
        throw new Error(t('Undo keeps no copy of files that it cannot read.'), { cause });
      }),
    );
  }

  async keepUnsaved(text: string): Promise<FileState> {
    try {
      return { kind: 'buffer', hash: await this.store.keep(Buffer.from(text)) };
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

  /** A state that Undo leaves alone, and why. */
  unkept(sentence: string): FileState {
    this.note(sentence);
    return { kind: 'unkept' };
  }

  private async count(...sides: [FileState, FileState]): Promise<Lines | undefined> {
    const [before, after] = await Promise.all(
      sides.map(async (state) => {
        if (state.kind === 'absent') return Buffer.alloc(0);
        return 'hash' in state ? this.store.read(state.hash).catch(() => undefined) : undefined;
      }),
    );
    return before && after && countChangedLines(before, after);
  }
}

/** The state of anything that needs no copy of its bytes. */
export function stateOfOther(entry: DiskEntry | undefined): FileState {
  if (!entry) return { kind: 'absent' };
  if (entry.kind === 'link') return { kind: 'link', to: entry.to };
  return entry.kind === 'folder' ? { kind: 'folder', mode: entry.mode } : { kind: 'unkept' };
}
