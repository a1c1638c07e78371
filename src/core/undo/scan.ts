// What the disk says of its files, without reading them.
import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { DiskState } from '../conversation/file-change';
import { isMissing, namesIn } from '../files/file-errors';

/** File times advance in ticks: up to 16 ms on most disks, and two seconds on FAT. */
const FINE_TICK_MILLISECONDS = 20;
const COARSE_TICK_MILLISECONDS = 2000;

/** Short enough that the editor's other extensions never notice. */
const SLICE_MILLISECONDS = 10;

/** What the disk says of one path, without following a link. */
export type DiskEntry = Readonly<
  {
    path: string;
    size: number;
    mode: number;
    inode: number;
    links: number;
    /** 0 where the file system does not tell. */
    born: number;
    modified: number;
    /** The time of any change, which a program cannot set back as it can `modified`. */
    changed: number;
  } & ({ kind: 'file' | 'folder' | 'special' } | { kind: 'link'; to: string })
>;

export function sameEntry(a: DiskEntry, b: DiskEntry): boolean {
  return (
    a.changed === b.changed &&
    a.modified === b.modified &&
    a.size === b.size &&
    a.inode === b.inode &&
    a.mode === b.mode
  );
}

/** A rename keeps both numbers. A new file that was given a freed inode has another birth time. */
export const isSameFile = (a: DiskEntry, b: DiskEntry): boolean => a.inode === b.inode && a.born === b.born;

/** Undefined where nothing is there. */
export function readEntry(path: string): DiskEntry | undefined {
  try {
    const stats = lstatSync(path);
    const entry: DiskEntry = {
      kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special',
      path,
      size: stats.size,
      mode: stats.mode & 0o7777,
      inode: stats.ino,
      links: stats.nlink,
      born: stats.birthtimeMs,
      modified: stats.mtimeMs,
      changed: stats.ctimeMs,
    };
    return stats.isSymbolicLink() ? { ...entry, kind: 'link', to: readlinkSync(path) } : entry;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function tryReadingEntry(path: string): DiskEntry | undefined {
  try {
    return readEntry(path);
  } catch {
    return undefined;
  }
}

/** The state of anything that needs no copy of its bytes. */
export function stateOfOther(entry: DiskEntry | undefined): DiskState {
  if (!entry) return { kind: 'absent' };
  if (entry.kind === 'link') return { kind: 'link', to: entry.to };
  return entry.kind === 'folder' ? { kind: 'folder', mode: entry.mode } : { kind: 'unkept' };
}

/** What a folder holds, by name. */
type Listing = ReadonlyMap<string, DiskEntry>;

/** A path that may have changed. A side is undefined where its scan found nothing, or did not look. */
export interface Difference {
  path: string;
  old: DiskEntry | undefined;
  now: DiskEntry | undefined;
}

/**
 * Some folders, as they were at one moment. It never follows a link or enters `.git`. An entry that is known
 * not to have changed since the earlier scan is the very same object, so the two share nearly all their memory.
 */
export class Scan {
  /** Each `.git`, by the folder that holds it. */
  readonly repositories = new Map<string, DiskEntry>();

  private readonly time = Date.now();
  private readonly folders = new Map<string, Listing>();
  /** Not the earlier scan itself, which would keep every scan before it alive. */
  private readonly earlier: { time: number; folders: ReadonlyMap<string, Listing> };

  constructor(earlier?: Scan) {
    this.earlier = { time: earlier?.time ?? 0, folders: earlier?.folders ?? new Map() };
  }

  /** Reads a folder, once. Undefined if it cannot be read, or holds more than `limit` entries. */
  async read(folder: string, limit = Infinity): Promise<Listing | undefined> {
    const known = this.folders.get(folder);
    if (known) return known.size > limit ? undefined : known;

    const names = namesIn(folder);
    if (!names || names.length > limit) return undefined;

    const [prefix, before] = [join(folder, sep), this.earlier.folders.get(folder)];
    const listing = new Map<string, DiskEntry>();
    await forEachPaced(names, (name) => {
      const old = before?.get(name);
      const now = tryReadingEntry(old?.path ?? prefix + name);
      if (!now) return;
      if (name === '.git') return void this.repositories.set(folder, now);
      listing.set(name, old && sameEntry(old, now) && !isRecentAt(this.earlier.time, old) ? old : now);
    });
    this.folders.set(folder, listing);
    return listing;
  }

  get(path: string): DiskEntry | undefined {
    return this.folders.get(dirname(path))?.get(basename(path));
  }

  *entries(): Generator<DiskEntry> {
    for (const listing of this.folders.values()) yield* listing.values();
  }

  /** Whether the path is known not to have existed, rather than just not seen. */
  lacks(path: string): boolean {
    const parent = dirname(path);
    if (this.get(path) || parent === path) return false;
    if (this.folders.has(parent)) return true;
    const above = this.get(parent);
    return above ? above.kind !== 'folder' : this.lacks(parent);
  }

  sawInside(folder: string): boolean {
    return this.folders.has(folder);
  }

  /** Written so lately that another write might leave the same times. Only its bytes can tell. */
  isRecent(entry: DiskEntry): boolean {
    return isRecentAt(this.time, entry);
  }

  predates(time: number): boolean {
    return time > 0 && time < this.time - FINE_TICK_MILLISECONDS;
  }

  /** Every path that is not known to be as it was in the earlier scan. */
  differences(): Difference[] {
    const found: Difference[] = [];
    for (const folder of new Set([...this.earlier.folders.keys(), ...this.folders.keys()])) {
      const [before, after] = [this.earlier.folders.get(folder), this.folders.get(folder)];
      before?.forEach((old, name) => {
        const now = after?.get(name);
        if (now !== old) found.push({ path: old.path, old, now });
      });
      after?.forEach((now, name) => {
        if (!before?.has(name)) found.push({ path: now.path, old: undefined, now });
      });
    }
    return found;
  }
}

function isRecentAt(time: number, { changed, modified }: DiskEntry): boolean {
  const tick =
    modified % 1000 === 0 && changed % 10 === 0 ? COARSE_TICK_MILLISECONDS : FINE_TICK_MILLISECONDS;
  return changed >= time - tick;
}

// Shared, so that many short loops in a row also take a rest.
let sliceStart = 0;

/** Synchronous file calls are several times faster than queued ones. This makes them in slices. */
export async function forEachPaced<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  for (const item of items) {
    visit(item);
    if (performance.now() - sliceStart > SLICE_MILLISECONDS) {
      await setImmediate();
      sliceStart = performance.now();
    }
  }
}
