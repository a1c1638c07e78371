import fs from 'node:fs';
import path from 'node:path';
import type { Target } from '../agent/action';
import type { FileAccess } from './file-access';
import { explainOpening } from './file-errors';
import { globToRegExp } from './glob';
import { within } from './paths';
import { walkArguments } from './ripgrep';
import { isSecret } from './secrets';

/** How ripgrep is to walk one file or folder, and which of the files on the way count. */
export interface Walk {
  cwd: string;
  args: string[];
  /** From `cwd`, with forward slashes. */
  wants: (name: string) => boolean;
}

/** A comma outside braces: models list globs that way. */
const GLOB_SEPARATOR = /,\s*(?![^{]*\})/;

export async function planWalk({ workspace, editor }: FileAccess, scope: Target, glob = '**'): Promise<Walk> {
  const stats = await fs.promises.stat(scope.path).catch((error: unknown) => explainOpening(error, scope));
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
  const given = glob.split(GLOB_SEPARATOR);
  const spell = (globs: string[]) => globs.map((each) => relativeGlob(each, cwd));
  const wanted = spell(given.filter((each) => !each.startsWith('!')));
  const unwanted = spell(given.filter((each) => each.startsWith('!')).map((each) => each.slice(1)));

  // A glob may be written from the folder searched, from its root or, like a label, with the root's name.
  const rootName = root && workspace.roots.length > 1 ? `${root.name}/` : '';
  const matching = (globs: string[]) => {
    const matcher = globToRegExp(...globs);
    return (name: string) =>
      matcher.test(name) ||
      (folder !== '' && matcher.test(name.slice(folder.length))) ||
      (rootName !== '' && matcher.test(rootName + name));
  };
  const isWanted = wanted.length > 0 ? matching(wanted) : () => true;
  const isUnwanted = unwanted.length > 0 ? matching(unwanted) : () => false;

  const excludes = root ? editor.excludes(root.path) : [];
  return {
    cwd,
    args: [...walkArguments(excludes), ...asFileType(wanted), '--', `./${folder}`],
    wants: (name) => isWanted(name) && !isUnwanted(name) && !isSecret(`${cwd}/${name}`),
  };
}

/** Models write globs with backslashes, from the top of the disk, and as the bare name of a folder. */
function relativeGlob(glob: string, root: string): string {
  const slashed = glob.replace(/\\(?![[\]{}()])/g, '/');
  const relative = ((path.isAbsolute(slashed) && within(root, slashed)) || slashed).replace(/^\.?\//, '');
  const isFolder =
    relative.endsWith('/') || (relative.includes('/') && isDirectory(path.join(root, relative)));
  return isFolder ? relative.replace(/\/?$/, '/**') : relative;
}

const isDirectory = (file: string) => fs.existsSync(file) && fs.statSync(file).isDirectory();

/** `--glob` would override ignore files. A file type does not, and still spares reading the other files. */
function asFileType(globs: string[]): string[] {
  const names = globs.map((glob) => /(?:^|\/)([^/:[\]{}]+(?:\{[^/:[\]{}]+\})?)$/.exec(glob)?.[1] ?? '**');
  if (names.length === 0 || names.some((name) => name.includes('**'))) return [];
  return [...names.map((name) => `--type-add=wanted:${name}`), '--type=wanted'];
}
