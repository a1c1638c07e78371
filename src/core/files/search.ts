import { isUtf8 } from 'node:buffer';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Editor } from './editor';
import { detectEncoding } from './encoding';
import { explainOpening } from './file-errors';
import { globToRegExp } from './glob';
import { withLf } from './lines';
import { within } from './paths';
import { listFiles, runRipgrep, walkArguments } from './ripgrep';
import { widenPattern } from './search-pattern';
import { isSecret } from './secrets';
import type { ResolvedPath, Workspace } from './workspace';

export interface FileAccess {
  workspace: Workspace;
  editor: Editor;
  /** The path of the program, from `findRipgrep`. */
  ripgrep: string | undefined;
}

export interface FoundLine {
  path: string;
  line: number;
  text: string;
}

/** Far more than a result can show. ripgrep is ended here, so a broad pattern costs little. */
export const MAX_FOUND_LINES = 2000;
const MAX_COLUMNS = 300;
const CUT_MARK = / \[\.\.\. [^\]]*\]$/;
const LINE_FORMAT = ['--null', '--with-filename', '--line-number', '--crlf', '--max-columns-preview'];

/** How to walk one file or folder, and which of the files on the way count. */
interface Walk {
  cwd: string;
  args: string[];
  wants: (file: string) => boolean;
}

/** The files in `scope` that match a glob, in no order. */
export async function findByName(access: FileAccess, scope: ResolvedPath, glob: string, signal: AbortSignal) {
  const { cwd, args, wants } = await planWalk(access, scope, glob);
  const prefix = path.join(cwd, path.sep);
  const names = await listFiles(access.ripgrep, { args, cwd, signal });
  // Each starts with './'. `path.resolve` on them all would take longer than ripgrep did.
  return names.map((name) => prefix + name.slice(2).replaceAll('/', path.sep)).filter(wants);
}

/** The lines in `scope` that match, up to `MAX_FOUND_LINES`, with unsaved text in place of the disk's. */
export async function findLines(
  access: FileAccess,
  scope: ResolvedPath,
  { pattern, include }: { pattern: string; include?: string },
  signal: AbortSignal,
): Promise<FoundLine[]> {
  const { editor, ripgrep } = access;
  const { cwd, args, wants } = await planWalk(access, scope, include);
  const unsaved = editor
    .unsavedPaths()
    .filter((file) => within(scope.path, file) !== undefined && wants(file));

  /** Searches the disk, or else one unsaved file. */
  const search = async (regexp: string, buffer?: string) => {
    const input = buffer === undefined ? undefined : withLf(editor.unsavedText(buffer) ?? '');
    const options = [...LINE_FORMAT, `--max-columns=${MAX_COLUMNS}`, '--engine=auto', `--regexp=${regexp}`];
    const run = { args: [...options, ...(buffer ? ['-'] : args)], cwd, signal, input };
    const found: FoundLine[] = [];
    for await (const batch of runRipgrep(ripgrep, run, '\n')) {
      for (const [name, records] of recordsByFile(batch)) {
        const file = buffer ?? path.resolve(cwd, name);
        if (buffer || (wants(file) && !unsaved.includes(file)))
          found.push(...(await decode(file, records, editor)));
      }
      if (found.length >= MAX_FOUND_LINES) break;
    }
    return found;
  };

  const legacy = ['gbk', editor.encoding(scope.path)].filter((name) => !name.startsWith('utf'));
  const widened = await widenPattern(pattern, legacy);
  // PCRE2, which look-around needs, has no raw bytes. And an error should quote what the model wrote.
  const found = await search(widened).catch(() => search(pattern));
  for (const file of unsaved) found.unshift(...(await search(pattern, file)));

  // The bytes of a character can also be the halves of two others.
  const literal = widened !== pattern && !/[\\^$.*+?()[{|]/.test(pattern);
  return found.filter(({ text }) => !literal || text.includes(pattern) || /[…\ufffd]/.test(text));
}

async function planWalk({ workspace, editor }: FileAccess, scope: ResolvedPath, glob = '**'): Promise<Walk> {
  const stats = await fs.stat(scope.path).catch((error: unknown) => explainOpening(error, scope));
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${scope.label} is not a file or a folder.`);
  // A file that is named outright is searched whatever it is: the gate has asked if it had to.
  if (stats.isFile())
    return {
      cwd: path.dirname(scope.path),
      args: ['--', `./${path.basename(scope.path)}`],
      wants: () => true,
    };

  const root = workspace.rootOf(scope.path);
  const cwd = root?.path ?? scope.path;
  const negated = glob.startsWith('!');
  const pattern = glob.replace(/^!?(\.?\/)?/, '').replace(/\/$/, '/**');
  const matcher = globToRegExp(...pattern.split(/,\s*(?![^{]*\})/));

  // A glob may be written from the folder searched or, as results show paths, from the workspace.
  const top = workspace.roots.length > 1 && root ? `${root.name}/` : '';
  const wants = (file: string) => {
    const slashed = path.sep === '/' ? file : file.replaceAll(path.sep, '/');
    const from = (folder: string) => slashed.slice(folder.length + (folder.endsWith(path.sep) ? 0 : 1));
    const spellings = new Set([from(scope.path), from(cwd), top + from(cwd)]);
    return [...spellings].some((spelling) => matcher.test(spelling)) !== negated && !isSecret(file);
  };

  // `--glob` would override ignore files. A file type does not, and still spares reading the other files.
  const name = /(?:^|\/)([^/:,[\]{}]+(?:\{[^/:{}]+\})?)$/.exec(pattern)?.[1] ?? '**';
  const typed = !negated && !name.includes('**') && !/,(?![^{]*\})/.test(pattern);
  const type = typed ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
  const excludes = root ? editor.excludes(root.path) : [];
  return { cwd, args: [...walkArguments(excludes), ...type, '--', `./${root?.relative ?? ''}`], wants };
}

/** Splits ripgrep's `path NUL line:text` records. The text stays as bytes, held in Latin-1. */
function recordsByFile(batch: Buffer): Map<string, string[]> {
  const files = new Map<string, string[]>();
  for (const [, raw = '', record = ''] of batch.toString('latin1').matchAll(/([^\0\n]+)\0(\d+:[^\n]*)/g)) {
    const name = Buffer.from(raw, 'latin1').toString();
    if (!files.get(name)?.push(record)) files.set(name, [record]);
  }
  return files;
}

async function decode(file: string, records: string[], editor: Editor): Promise<FoundLine[]> {
  const bytes = Buffer.from(records.join('\n'), 'latin1');
  const encoding = isUtf8(bytes) ? undefined : await detectEncoding(bytes, editor.encoding(file));
  return (encoding?.decode(bytes) ?? bytes.toString()).split('\n').map((record) => {
    const text = record.slice(record.indexOf(':') + 1).replace(/\r$/, '');
    return { path: file, line: parseInt(record), text: text.replace(CUT_MARK, '…') };
  });
}
