import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parentsOf } from '../conversation/file-change';
import { findBlobs, readBlobs, type GitBlob } from './git';
import { sameEntry, type Entry, type Manifest } from './manifest';
import { forEachPaced } from './pace';
import { MAX_FILE_BYTES, MEGABYTE } from './store';

/** Copies wait in memory, so that only what a command really changes is ever written to disk. */
const MAX_HELD_BYTES = 128 * MEGABYTE;

/** Up to here, reading the files is as quick as asking git, and depends on nothing that a command can prune. */
const FEW_FILES = 2000;
const FEW_BYTES = 16 * MEGABYTE;

/** What each covered file held when a manifest was taken: a copy, or where git has it. */
export class Originals {
  private readonly copies = new Map<string, Buffer>();
  private readonly blobs = new Map<string, GitBlob>();

  private constructor(readonly manifest: Manifest) {}

  /** Reuses what `previous` holds of files that have not changed since. */
  static async hold(
    manifest: Manifest,
    repositories: ReadonlySet<string>,
    previous?: Originals,
  ): Promise<Originals> {
    const originals = new Originals(manifest);
    const wanted = new Map<string, Entry>();
    const fresh = new Map<string, Entry>();

    for (const [path, entry] of manifest.entries) {
      if (!entry.covered || entry.kind !== 'file' || entry.size > MAX_FILE_BYTES) continue;
      const unchanged = previous?.stillDescribes(path, entry) ? previous : undefined;
      const [copy, blob] = [unchanged?.copies.get(path), unchanged?.blobs.get(path)];
      if (copy) originals.copies.set(path, copy);
      else if (blob) originals.blobs.set(path, blob);
      else wanted.set(path, entry);
      if (!unchanged && !manifest.isRecent(entry)) fresh.set(path, entry);
    }

    const freshBytes = [...fresh.values()].reduce((sum, { size }) => sum + size, 0);
    if (
      fresh.size > FEW_FILES ||
      freshBytes > FEW_BYTES ||
      originals.heldBytes() + freshBytes > MAX_HELD_BYTES
    ) {
      await originals.findInGit(fresh, repositories);
    }
    await originals.copy([...wanted].filter(([path]) => !originals.blobs.has(path)));
    return originals;
  }

  /** For a file whose times say nothing: whether its bytes differ from the copy. */
  differs(path: string): boolean {
    const copy = this.copies.get(path);
    return copy !== undefined && tryReading(path)?.equals(copy) === false;
  }

  /** Yields the old bytes of those paths that have any. */
  async *read(paths: readonly string[]): AsyncGenerator<[string, Buffer]> {
    const batches: { gitFolder: string; bytes: number; files: Map<string, GitBlob> }[] = [];
    for (const path of paths) {
      const [copy, blob] = [this.copies.get(path), this.blobs.get(path)];
      if (copy) yield [path, copy];
      if (!blob) continue;
      let batch = batches.findLast(({ gitFolder }) => gitFolder === blob.gitFolder);
      if (!batch || batch.bytes > MAX_FILE_BYTES) {
        batches.push((batch = { gitFolder: blob.gitFolder, bytes: 0, files: new Map() }));
      }
      batch.files.set(path, blob);
      batch.bytes += blob.size;
    }

    for (const { gitFolder, files } of batches) {
      const contents = await readBlobs(gitFolder, [...files.values()]);
      for (const [index, path] of [...files.keys()].entries()) {
        if (contents[index]) yield [path, contents[index]];
      }
    }
  }

  private stillDescribes(path: string, entry: Entry): boolean {
    const old = this.manifest.entries.get(path);
    return old !== undefined && old.covered && sameEntry(old, entry) && !this.manifest.isRecent(old);
  }

  private async findInGit(
    files: ReadonlyMap<string, Entry>,
    repositories: ReadonlySet<string>,
  ): Promise<void> {
    const owners = new Set<string>();
    for (const folder of new Set(Array.from(files.keys(), (path) => dirname(path)))) {
      const owner = [folder, ...parentsOf(folder)].find((parent) => repositories.has(parent));
      if (owner) owners.add(owner);
    }
    for (const repository of owners) {
      for (const [path, blob] of await findBlobs(repository, files)) this.blobs.set(path, blob);
    }
  }

  /** The smallest first, so that the most files fit. */
  private async copy(files: [string, Entry][]): Promise<void> {
    let room = MAX_HELD_BYTES - this.heldBytes();
    files.sort(([, a], [, b]) => a.size - b.size);
    await forEachPaced(files, ([path, { size }]) => {
      const bytes = size <= room ? tryReading(path) : undefined;
      if (bytes) this.copies.set(path, bytes);
      room -= bytes?.length ?? 0;
    });
  }

  private heldBytes(): number {
    return [...this.copies.values()].reduce((sum, copy) => sum + copy.length, 0);
  }
}

function tryReading(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
