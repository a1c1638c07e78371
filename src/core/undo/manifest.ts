import { basename, dirname } from 'node:path';
import { listCoverage, type Coverage } from './coverage';
import { sameEntry, type DiskEntry } from './disk-entry';
import { Scan, type Difference } from './scan';

/** How much of an ignored folder is looked at, only to be able to say that it changed. */
const GLANCE_ENTRIES = 200;

/** Ignore rules also live where no scan looks, such as `.git/info/exclude`, so a listing is not trusted for long. */
const RELIST_MILLISECONDS = 60_000;

/**
 * A workspace at one moment: the files that Undo covers, and all that stands beside them, so that an ignored
 * file is never taken for new.
 */
export class Manifest {
  /** The covered files that are there. */
  readonly files: DiskEntry[] = [];
  /** Some folder was too large to glance at, or could not be read. */
  partial = false;

  /** ripgrep lists only regular files, so links and empty folders are found here. */
  private readonly alsoCovered = new Set<DiskEntry>();

  private constructor(
    readonly scan: Scan,
    private readonly coverage: Coverage,
  ) {}

  static async take(ripgrep: string | undefined, roots: readonly string[]): Promise<Manifest> {
    return new Manifest(new Scan(), await listCoverage(ripgrep, roots)).read();
  }

  /** A later one. It looks wherever this did, so that a new ignore rule hides nothing, and lists again only if it must. */
  async retake(ripgrep: string | undefined, roots = this.coverage.roots): Promise<Manifest> {
    const later = await new Manifest(new Scan(this.scan), this.coverage).read();
    const { scan } = later;
    const holds =
      !this.stale &&
      String(roots) === String(this.coverage.roots) &&
      !scan.differences().some((each) => mayChangeCoverage(each, scan));
    return holds ? later : new Manifest(scan, await listCoverage(ripgrep, roots)).read();
  }

  /** For when no listing can be had. New files count as ignored. */
  retakeUnlisted(): Promise<Manifest> {
    return new Manifest(new Scan(this.scan), { ...this.coverage, time: 0 }).read();
  }

  get stale(): boolean {
    return Date.now() - this.coverage.time > RELIST_MILLISECONDS;
  }

  covers(entry: DiskEntry): boolean {
    const { folders } = this.coverage;
    if (entry.kind === 'file') return folders.get(dirname(entry.path))?.has(basename(entry.path)) === true;
    return this.alsoCovered.has(entry) || (entry.kind === 'folder' && folders.has(entry.path));
  }

  private async read(): Promise<this> {
    const folders = new Set(this.coverage.roots);
    for (const folder of folders) {
      const [listing, names] = [await this.open(folder), this.coverage.folders.get(folder)];
      for (const [name, entry] of listing ?? []) {
        if (entry.kind === 'file' && names?.has(name)) this.files.push(entry);
        else if (entry.kind === 'link') this.alsoCovered.add(entry);
        else if (entry.kind === 'folder' && this.covers(entry)) folders.add(entry.path);
        else if (entry.kind === 'folder') await this.glance(entry);
      }
    }
    return this;
  }

  /** A folder with no file in it at all is covered: it cannot be told from one that is ignored. */
  private async glance(folder: DiskEntry): Promise<void> {
    const found = [folder];
    let bare = true;
    for (const { kind, path } of found) {
      const inside = kind === 'folder' ? await this.open(path, GLANCE_ENTRIES - found.length) : [];
      if (!inside || kind === 'file') bare = false;
      found.push(...(inside?.values() ?? []));
    }
    if (bare) for (const entry of found) if (entry.kind !== 'special') this.alsoCovered.add(entry);
  }

  private async open(folder: string, limit?: number) {
    const listing = await this.scan.read(folder, limit);
    this.partial ||= !listing;
    return listing;
  }
}

function mayChangeCoverage({ path, old, now }: Difference, scan: Scan): boolean {
  if (basename(path).toLowerCase() === '.gitignore') return true;
  if (!now || now.kind !== old?.kind) return now !== undefined;
  // A folder too large to glance at may have gained a file that is not ignored.
  return now.kind === 'folder' && !scan.sawInside(path) && !sameEntry(old, now);
}
