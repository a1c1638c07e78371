// What the sandbox needs to know of a git repository.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { realPath } from '../../files/links';
import { foldersAbove } from './policy';

export interface Repository {
  /** The folder that holds `.git`, and the one that git keeps its index in. */
  top: string;
  own: string;
  /** Its own folders and its hooks, wherever they are. */
  parts: string[];
}

/** Reads git's files itself: starting git would take as long as the rest of the sandbox. */
export function repositoryOf(root: string): Repository | undefined {
  const top = [root, ...foldersAbove(root)].find((folder) => fs.existsSync(path.join(folder, '.git')));
  if (!top) return undefined;

  // In a linked worktree or a submodule, `.git` is a file that names the folder.
  const own = path.resolve(top, found(path.join(top, '.git'), /^gitdir: (.+)/) ?? '.git');
  const common = path.resolve(own, found(path.join(own, 'commondir'), /.+/) ?? '.');
  const chosenHooks = found(path.join(common, 'config'), /^\s*hooksPath\s*=\s*"?([^"\n]+)/im);
  const hooks = chosenHooks ? path.resolve(top, chosenHooks) : path.join(common, 'hooks');
  // A hook is often a link to a script of the project.
  const scripts = fs.existsSync(hooks) ? fs.readdirSync(hooks).map((name) => path.join(hooks, name)) : [];
  return { top, own: realPath(own), parts: [own, common, hooks, ...scripts] };
}

function found(file: string, pattern: RegExp): string | undefined {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  return pattern.exec(fs.readFileSync(file, 'utf8'))?.at(-1)?.trim();
}

/**
 * Writes to `copy` an index that takes the tracked ones among `masked` as unchanged, and says whether there
 * were any. Otherwise `git status` would call a masked `.npmrc` modified, and `git diff` would print it.
 */
export async function overlookInIndex(
  git: string,
  { top, own }: Repository,
  masked: string[],
  copy: string,
): Promise<boolean> {
  // This runs outside the sandbox, so it looks for no other repository and starts no hook.
  const env = { GIT_DIR: own, GIT_WORK_TREE: top, GIT_INDEX_FILE: copy, GIT_LITERAL_PATHSPECS: '1' };
  const settings = ['-c', 'core.fsmonitor=', '-c', 'core.hooksPath=/dev/null'];
  const run = (...args: string[]) => promisify(execFile)(git, [...settings, ...args], { cwd: top, env });

  // Git compares files' times with that of the index.
  fs.cpSync(path.join(own, 'index'), copy, { preserveTimestamps: true });
  const tracked = (await run('ls-files', '-z', '--', ...masked)).stdout.split('\0').filter(Boolean);
  if (tracked.length > 0) await run('update-index', '--assume-unchanged', '--', ...tracked);
  return tracked.length > 0;
}
