import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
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
export async function listCovered(ripgrep: string | undefined, root: string): Promise<string[]> {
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

  // Several times faster than joining each name.
  const prefix = join(root, sep);
  return names.map((name) => prefix + (sep === '/' ? name : name.replaceAll('/', sep)));
}
