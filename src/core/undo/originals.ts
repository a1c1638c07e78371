import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parentsOf } from '../conversation/file-change';
import { findBlobs, readBlobs, type GitBlob } from './git';
import type { Manifest } from './manifest';
import { forEachPaced, tryReadingEntry, type DiskEntry } from './scan';
import { MAX_FILE_BYTES, MEGABYTE } from './store';

/** Copies wait in memory, so that only what a command really changes is ever written to disk. */
const MAX_HELD_BYTES = 128 * MEGABYTE;

/** Up to here, reading the files is as quick as asking git, and depends on nothing that a command can prune. */
const FEW_FILES = 2000;
const FEW_BYTES = 16 * MEGABYTE;

/** What each covered file held when a manifest was taken: a copy, or where git has it. */
export class Originals {
  /** Null where there was no room for a copy. */
  private readonly held = new Map<DiskEntry, Buffer | GitBlob | null>();
  private room = MAX_HELD_BYTES;

  private constructor(
    readonly manifest: Manifest,
    /** Differs once a repository has been removed or made anew, and its blobs with it. */
    private readonly gitStamp: string,
  ) {}

  /** Reuses what `previous` holds of files that have not changed since. */
  static async hold(
    manifest: Manifest,
    repositories: ReadonlySet<string>,
    previous?: Originals,
  ): Promise<Originals> {
    const gitFolders = [...repositories].map((top) => tryReadingEntry(join(top, '.git')));
    const originals = new Originals(
      manifest,
      gitFolders.map((each) => `${each?.inode ?? ''}:${each?.born ?? ''}`).join(),
    );
    const reusable = previous?.gitStamp === originals.gitStamp ? previous.held : undefined;
    const [wanted, fresh]: [DiskEntry[], DiskEntry[]] = [[], []];

    for (const file of manifest.files.filter(({ size }) => size <= MAX_FILE_BYTES)) {
      const original = reusable?.get(file);
      if (original) originals.keep(file, original);
      else wanted.push(file);
      if (original === undefined && !manifest.scan.isRecent(file)) fresh.push(file);
    }

    const freshBytes = fresh.reduce((sum, { size }) => sum + size, 0);
    if (fresh.length > FEW_FILES || freshBytes > Math.min(FEW_BYTES, originals.room)) {
      await originals.findInGit(fresh, repositories);
    }
    await originals.copy(wanted.filter((file) => !originals.held.has(file)));
    return originals;
  }

  /** The covered files that are too large, unreadable, or beyond the room for copies. */
  get missing(): DiskEntry[] {
    return this.manifest.files.filter((file) => !this.held.get(file));
  }

  /** For a file whose times say nothing: whether its bytes differ from the copy. */
  differs(file: DiskEntry): boolean {
    const copy = this.held.get(file);
    return Buffer.isBuffer(copy) && tryReading(file)?.equals(copy) === false;
  }

  /** Yields the old bytes of those entries that have any. */
  async *read(entries: readonly DiskEntry[]): AsyncGenerator<[DiskEntry, Buffer]> {
    const batches: { gitFolder: string; bytes: number; files: Map<DiskEntry, GitBlob> }[] = [];
    for (const entry of entries) {
      const original = this.held.get(entry);
      if (Buffer.isBuffer(original)) yield [entry, original];
      if (!original || Buffer.isBuffer(original)) continue;

      let batch = batches.findLast(({ gitFolder }) => gitFolder === original.gitFolder);
      if (!batch || batch.bytes > MAX_FILE_BYTES) {
        batches.push((batch = { gitFolder: original.gitFolder, bytes: 0, files: new Map() }));
      }
      batch.files.set(entry, original);
      batch.bytes += original.size;
    }

    for (const { gitFolder, files } of batches) {
      const contents = await readBlobs(gitFolder, [...files.values()]);
      for (const [index, entry] of [...files.keys()].entries()) {
        if (contents[index]) yield [entry, contents[index]];
      }
    }
  }

  private keep(file: DiskEntry, original: Buffer | GitBlob | null): void {
    this.held.set(file, original);
    if (Buffer.isBuffer(original)) this.room -= original.length;
  }

  private async findInGit(files: readonly DiskEntry[], repositories: ReadonlySet<string>): Promise<void> {
    const owners = new Set<string>();
    for (const folder of new Set(files.map(({ path }) => dirname(path)))) {
      const owner = [folder, ...parentsOf(folder)].find((parent) => repositories.has(parent));
      if (owner) owners.add(owner);
    }
    const byPath = new Map(files.map((file) => [file.path, file]));
    for (const repository of owners) {
      for (const [file, blob] of await findBlobs(repository, byPath)) this.keep(file, blob);
    }
  }

  /** The smallest first, so that the most files fit. */
  private copy(files: DiskEntry[]): Promise<void> {
    files.sort((a, b) => a.size - b.size);
    return forEachPaced(files, (file) => this.keep(file, file.size <= this.room ? tryReading(file) : null));
  }
}

/** One read nearly always does, where `readFileSync` would first ask for the size again. */
function tryReading({ path, size }: DiskEntry): Buffer | null {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const bytes = Buffer.allocUnsafe(size + 1);
    return readSync(descriptor, bytes) === size ? bytes.subarray(0, size) : readFileSync(path);
  } catch {
    return null;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
