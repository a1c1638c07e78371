import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Direction } from '../conversation/entries';
import { fileStateSchema, type FileChange, type FileState } from '../conversation/file-change';
import { writeAtomically } from '../files/atomic-write';
import type { Present } from './present';
import { hashOf, type Store } from './store';

/** The user's work that a restore overwrote. Going the other way brings it back. */
export class Displaced {
  constructor(
    private readonly folder: string,
    private readonly store: Store,
  ) {}

  async keep(change: FileChange, by: Direction, { disk, bytes, unsaved }: Present): Promise<void> {
    const states = [disk];
    if (bytes) await this.store.keepSafely(bytes);
    if (unsaved !== undefined)
      states.push({ kind: 'buffer', hash: await this.store.keepSafely(Buffer.from(unsaved)) });
    await writeAtomically(
      this.fileFor(change, by === 'undo' ? 'redo' : 'undo'),
      Buffer.from(JSON.stringify(states)),
    );
  }

  /** The state on disk, then that of the buffer if it was unsaved. */
  async find(change: FileChange, direction: Direction): Promise<FileState[] | undefined> {
    const text = await readFile(this.fileFor(change, direction), 'utf8').catch(() => undefined);
    return text === undefined ? undefined : v.parse(v.array(fileStateSchema), JSON.parse(text));
  }

  forget(change: FileChange, direction: Direction): Promise<void> {
    return rm(this.fileFor(change, direction), { force: true });
  }

  private fileFor({ path, before, after }: FileChange, direction: Direction): string {
    const hashes = [before, after].map((state) => ('hash' in state ? state.hash : state.kind));
    return join(this.folder, `${hashOf(JSON.stringify([path, ...hashes]))}.${direction}.json`);
  }
}
