import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { t } from '@vscode/l10n';
import { parentsOf } from '../conversation/file-change';
import { listFiles } from '../files/ripgrep';

/** A larger or slower root, such as a home folder, would hold up every command. */
const MAX_FILES = 500_000;
const TIMEOUT_MILLISECONDS = 30_000;

/** Ignored whatever the ignore files say: other tools' records, and what an install can bring back. */
const ALWAYS_IGNORED = ['.git', '.hg', '.svn', '.jj', 'node_modules'];

/** The top of the repository that holds a folder, if one does. */
export function repositoryOf(folder: string): string | undefined {
  return [folder, ...parentsOf(folder)].find((candidate) => existsSync(join(candidate, '.git')));
}

/** The regular files that git's ignore files do not name. Settings that only tidy a search have no say. */
export interface Coverage {
  roots: readonly string[];
  /** When it was listed. */
  time: number;
  /** The names of the files, for each root and each folder that has a file somewhere in it. */
  folders: ReadonlyMap<string, ReadonlySet<string>>;
}

export async function listCoverage(ripgrep: string | undefined, roots: readonly string[]): Promise<Coverage> {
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
    ...(repositoryOf(root) ? [] : ['--no-require-git', '--no-ignore-parent']),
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
