import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { t } from '@vscode/l10n';
import { followsGit, listFiles } from '../files/ripgrep';
import { sameEntry, Scan, type Difference, type DiskEntry } from './scan';

/** A larger or slower root, such as a home folder, would hold up every command. */
const MAX_FILES = 500_000;
const TIMEOUT_MILLISECONDS = 30_000;

/** Ignored whatever the ignore files say: other tools' records, and what an install can bring back. */
export const ALWAYS_IGNORED = ['.git', '.hg', '.svn', '.jj', 'node_modules'];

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

  private get stale(): boolean {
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

/** The regular files that git's ignore files do not name. Settings that only tidy a search have no say. */
interface Coverage {
  roots: readonly string[];
  /** When it was listed. */
  time: number;
  /** The names of the files, for each root and each folder that has a file somewhere in it. */
  folders: ReadonlyMap<string, ReadonlySet<string>>;
}

async function listCoverage(ripgrep: string | undefined, roots: readonly string[]): Promise<Coverage> {
  const time = Date.now();
  const folders = new Map(roots.map((root) => [root, new Set<string>()]));
  const namesIn = (folder: string): Set<string> => {
    const names = folders.get(folder) ?? new Set();
    if (!folders.has(folder)) namesIn(dirname(folder));
    folders.set(folder, names);
    return names;
  };

  for (const root of roots) {
    // A folder's files mostly come together, and joining a path costs more than all the rest.
    let last = { way: '', names: namesIn(root) };
    for (const file of await listRoot(ripgrep, root)) {
      const start = file.lastIndexOf('/') + 1;
      const way = file.slice(0, start);
      if (way !== last.way) last = { way, names: namesIn(dirname(join(root, file))) };
      last.names.add(file.slice(start));
    }
  }
  return { roots, time, folders };
}

async function listRoot(ripgrep: string | undefined, root: string): Promise<string[]> {
  if (!ripgrep) throw new Error(t('ripgrep was not found'));
  if (!existsSync(root)) return [];

  const args = [
    '--hidden',
    '--no-ignore-dot',
    ...((await followsGit(ripgrep, root)) ? [] : ['--no-require-git', '--no-ignore-parent']),
    ...ALWAYS_IGNORED.map((name) => `--glob=!${name}`),
  ];
  const names = await listFiles(ripgrep, {
    args,
    cwd: root,
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  });
  if (names.length > MAX_FILES) throw new Error(t('there are more than {0} files', MAX_FILES));

  return names;
}
