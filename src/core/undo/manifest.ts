import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { forEachPaced } from './pace';

/** How much of an ignored folder is looked at, only to be able to say that it changed. */
const GLANCE_ENTRIES = 200;

/** File times advance in ticks: up to 16 ms on most disks, and two seconds on FAT. */
const FINE_TICK_MILLISECONDS = 20;
const COARSE_TICK_MILLISECONDS = 2000;

export type Entry = {
  size: number;
  mode: number;
  inode: number;
  links: number;
  /** 0 where the file system does not tell. */
  born: number;
  modified: number;
  /** The time of any change, which a program cannot set back as it can `modified`. */
  changed: number;
  /** Undo follows it. Otherwise it is ignored, and noted only so that it is never taken for new. */
  covered: boolean;
} & ({ kind: 'file' | 'folder' | 'special' } | { kind: 'link'; to: string });

export function sameEntry(a: Entry, b: Entry): boolean {
  return (
    a.changed === b.changed &&
    a.modified === b.modified &&
    a.size === b.size &&
    a.inode === b.inode &&
    a.mode === b.mode
  );
}

/** The sizes and times of a workspace's files at one moment. It never follows a link or enters `.git`. */
export class Manifest {
  readonly entries = new Map<string, Entry>();
  /** The folders that hold a `.git`. */
  readonly repositories = new Set<string>();
  /** Some folder was too large to glance at, or could not be read. */
  partial = false;

  private readonly time = Date.now();
  /** The folders that were read, with what they hold. */
  private readonly opened = new Map<string, string[]>();
  private readonly coveredFolders = new Set<string>();
  private readonly nonFiles: string[] = [];

  constructor(private readonly roots: readonly string[]) {}

  /** Covers these files, and notes everything that stands beside them or their parents. */
  async cover(files: readonly string[]): Promise<void> {
    const folders = new Set(this.roots);
    for (const file of files) folders.add(dirname(file));
    await this.read(folders);
    for (const file of files) this.markCovered(file);
  }

  /** A later manifest of the same folders, so that a new ignore rule hides nothing from it. */
  async retake(): Promise<Manifest> {
    const later = new Manifest(this.roots);
    await later.read(this.coveredFolders);
    return later;
  }

  /** Whether the path is known not to have existed, rather than just not seen. */
  lacks(path: string): boolean {
    const parent = dirname(path);
    if (this.entries.has(path) || parent === path) return false;
    if (this.opened.has(parent)) return true;
    const above = this.entries.get(parent);
    return above ? above.kind !== 'folder' : this.lacks(parent);
  }

  sawInside(folder: string): boolean {
    return this.opened.has(folder);
  }

  /** Written so lately that another write might leave the same times. Only its bytes can tell. */
  isRecent({ changed, modified }: Entry): boolean {
    const tick =
      modified % 1000 === 0 && changed % 10 === 0 ? COARSE_TICK_MILLISECONDS : FINE_TICK_MILLISECONDS;
    return changed >= this.time - tick;
  }

  predates(time: number): boolean {
    return time > 0 && time < this.time - FINE_TICK_MILLISECONDS;
  }

  private async read(folders: ReadonlySet<string>): Promise<void> {
    for (const folder of folders) await this.coverFolder(folder);

    // ripgrep lists only regular files, so links and empty folders are found here.
    for (const path of this.nonFiles.filter((path) => this.coveredFolders.has(dirname(path)))) {
      if (this.entries.get(path)?.kind !== 'folder') this.markCovered(path);
      else if (!this.coveredFolders.has(path)) await this.glance(path);
    }
  }

  private async coverFolder(folder: string): Promise<void> {
    if (this.coveredFolders.has(folder)) return;
    if (!this.roots.includes(folder)) {
      if (dirname(folder) === folder) return;
      await this.coverFolder(dirname(folder));
      if (this.entries.get(folder)?.kind !== 'folder') return;
    }
    this.coveredFolders.add(folder);
    await this.open(folder, Infinity);
    this.markCovered(folder);
  }

  /** A folder with no file in it at all is covered: it cannot be told from one that is ignored. */
  private async glance(folder: string): Promise<void> {
    const found = [folder];
    let bare = true;
    for (const path of found) {
      const kind = this.entries.get(path)?.kind;
      const inside = kind === 'folder' ? await this.open(path, GLANCE_ENTRIES - found.length) : [];
      if (!inside || kind === 'file') bare = false;
      found.push(...(inside ?? []));
    }
    if (bare) for (const path of found) this.markCovered(path);
  }

  private async open(folder: string, limit: number): Promise<string[] | undefined> {
    const known = this.opened.get(folder);
    if (known) return known.length > limit ? undefined : known;

    const names = namesIn(folder);
    if (!names || names.length > limit) {
      this.partial = true;
      return undefined;
    }

    if (names.includes('.git')) this.repositories.add(folder);

    const prefix = join(folder, sep);
    const paths: string[] = [];
    await forEachPaced(names, (name) => {
      if (name === '.git') return;
      const path = prefix + name;
      const entry = tryReadingEntry(path);
      if (!entry) return;
      this.entries.set(path, entry);
      paths.push(path);
      if (entry.kind !== 'file') this.nonFiles.push(path);
    });
    this.opened.set(folder, paths);
    return paths;
  }

  private markCovered(path: string): void {
    const entry = this.entries.get(path);
    if (entry && entry.kind !== 'special') entry.covered = true;
  }
}

function namesIn(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch (error) {
    return isMissing(error) ? [] : undefined;
  }
}

export function tryReadingEntry(path: string): Entry | undefined {
  try {
    return readEntry(path);
  } catch {
    return undefined;
  }
}

/** Undefined where nothing is there. */
export function readEntry(path: string): Entry | undefined {
  try {
    const stats = lstatSync(path);
    const entry: Entry = {
      kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special',
      size: stats.size,
      mode: stats.mode & 0o7777,
      inode: stats.ino,
      links: stats.nlink,
      born: stats.birthtimeMs,
      modified: stats.mtimeMs,
      changed: stats.ctimeMs,
      covered: false,
    };
    return stats.isSymbolicLink() ? { ...entry, kind: 'link', to: readlinkSync(path) } : entry;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}
