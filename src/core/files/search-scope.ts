import fs from 'node:fs/promises';
import path from 'node:path';
import { explainOpening } from './file-errors';
import { globToRegExp } from './glob';
import { walkArguments } from './ripgrep';
import type { FileAccess } from './file-access';
import { isSecret } from './secrets';
import type { ResolvedPath } from './workspace';

/** How ripgrep is to walk one file or folder, and which of the files on the way count. */
export interface Walk {
  cwd: string;
  args: string[];
  /** From `cwd`, with forward slashes. */
  wants: (name: string) => boolean;
}

/** A comma outside braces: models list globs that way. */
const GLOB_SEPARATOR = /,\s*(?![^{]*\})/;

export async function planWalk(
  { workspace, editor }: FileAccess,
  scope: ResolvedPath,
  glob = '**',
): Promise<Walk> {
  const stats = await fs.stat(scope.path).catch((error: unknown) => explainOpening(error, scope));
  if (stats.isFile()) {
    // A file that is named outright is searched whatever it is: the gate has asked if it had to.
    return {
      cwd: path.dirname(scope.path),
      args: ['--', `./${path.basename(scope.path)}`],
      wants: () => true,
    };
  }
  if (!stats.isDirectory()) throw new Error(`${scope.label} is not a file or a folder.`);

  const root = workspace.rootOf(scope.path);
  const cwd = root?.path ?? scope.path;
  const folder = root?.relative ? `${root.relative}/` : '';
  const negated = glob.startsWith('!');
  const globs = glob
    .replace(/^!?(\.?\/)?/, '')
    .replace(/\/$/, '/**')
    .split(GLOB_SEPARATOR);
  const matcher = globToRegExp(...globs);

  // A glob may be written from the folder searched, from its root or, like a label, with the root's name.
  const rootName = root && workspace.roots.length > 1 ? `${root.name}/` : '';
  const matches = (name: string) =>
    matcher.test(name) ||
    (folder !== '' && matcher.test(name.slice(folder.length))) ||
    (rootName !== '' && matcher.test(rootName + name));

  const excludes = root ? editor.excludes(root.path) : [];
  return {
    cwd,
    args: [...walkArguments(excludes), ...(negated ? [] : asFileType(globs)), '--', `./${folder}`],
    wants: (name) => matches(name) !== negated && !isSecret(`${cwd}/${name}`),
  };
}

/** `--glob` would override ignore files. A file type does not, and still spares reading the other files. */
function asFileType(globs: string[]): string[] {
  const names = globs.map((glob) => /(?:^|\/)([^/:[\]{}]+(?:\{[^/:[\]{}]+\})?)$/.exec(glob)?.[1] ?? '**');
  if (names.some((name) => name.includes('**'))) return [];
  return [...names.map((name) => `--type-add=wanted:${name}`), '--type=wanted'];
}
