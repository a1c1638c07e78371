import { isAscii, isUtf8 } from 'node:buffer';
import path from 'node:path';
import type { Target } from '../agent/action';
import { withLf } from '../text/lines';
import { decodeText } from './encoding';
import type { FileAccess } from './file-access';
import { within } from './paths';
import { runRipgrep } from './ripgrep';
import { widenPattern } from './search-pattern';
import { planWalk } from './search-scope';
import { loadText, type TextFile } from './text-file';

export interface Found {
  /** The first results in order of their paths, a line each. */
  lines: string[];
  total: number;
  /** The search was ended before it had seen everything. */
  stopped: boolean;
}

interface Query {
  pattern: string;
  include?: string;
}

interface Hit {
  file: string;
  line: number;
  bytes: Buffer;
}

const MAX_SHOWN = 200;
/** In each root. ripgrep is ended here, so a broad pattern costs little. */
const MAX_FOUND = 2000;
const LINE_FORMAT = [
  '--null',
  '--with-filename',
  '--line-number',
  '--crlf',
  '--max-columns=300',
  '--max-columns-preview',
];
const CUT_MARK = /\ufffd? \[\.\.\. [^\]]*\]$/;

/** The labels of the files that match a glob. */
export async function findByName(
  access: FileAccess,
  scopes: Target[],
  glob: string,
  signal: AbortSignal,
): Promise<Found> {
  const search = async (scope: Target) => {
    const { cwd, args, wants } = await planWalk(access, scope, glob);
    const files: string[] = [];
    for await (const batch of runRipgrep(
      access.ripgrep,
      { args: ['--files', '--null', ...args], cwd, signal },
      '\0',
    )) {
      const names = batch
        .toString()
        .split('\0')
        .map((name) => name.slice('./'.length));
      files.push(...names.filter(wants).map((name) => path.join(cwd, name)));
      if (files.length >= MAX_FOUND) break;
    }
    return files;
  };

  const found = await Promise.all(scopes.map(search));
  // Roots may lie inside one another.
  const files = [...new Set(found.flat())].sort();
  const lines = files.slice(0, MAX_SHOWN).map((file) => access.workspace.label(file));
  return { lines, total: files.length, stopped: found.some(({ length }) => length >= MAX_FOUND) };
}

/** The lines that match, as `label:number:text`, with unsaved text in place of the disk's. */
export async function findLines(
  access: FileAccess,
  scopes: Target[],
  query: Query,
  signal: AbortSignal,
): Promise<Found> {
  const found = await Promise.all(scopes.map((scope) => findHits(access, scope, query, signal)));
  const hits = [...new Map(found.flat().map((hit) => [`${hit.file}:${hit.line}`, hit])).values()];
  hits.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));

  const literal = !/[\\^$.*+?()[{|]/.test(query.pattern);
  const decode = lineDecoder(access);
  const lines: string[] = [];
  let total = hits.length;
  for (const hit of hits) {
    if (lines.length === MAX_SHOWN) break;
    const text = (await decode(hit)).replace(/\r$/, '');
    // The legacy bytes of a character can also be the halves of two others.
    if (literal && !text.includes(query.pattern) && !CUT_MARK.test(text)) total--;
    else lines.push(`${access.workspace.label(hit.file)}:${hit.line}:${text.replace(CUT_MARK, '…')}`);
  }
  return { lines, total, stopped: found.some(({ length }) => length >= MAX_FOUND) };
}

async function findHits(access: FileAccess, scope: Target, query: Query, signal: AbortSignal) {
  const { editor, ripgrep } = access;
  const { cwd, args, wants } = await planWalk(access, scope, query.include);
  const unsaved = editor
    .unsavedPaths()
    .filter((file) => within(scope.path, file) !== undefined && wants(within(cwd, file) ?? ''));

  /** Searches the disk, or else one unsaved file. */
  const search = async (pattern: string, buffer?: string) => {
    const input = buffer && withLf(editor.unsavedText(buffer) ?? '');
    const all = [...LINE_FORMAT, '--engine=auto', `--regexp=${pattern}`, ...(buffer ? ['-'] : args)];
    const hits: Hit[] = [];
    for await (const batch of runRipgrep(ripgrep, { args: all, cwd, signal, input }, '\n')) {
      for (const { name, ...hit } of parseRecords(batch)) {
        const file = buffer ?? path.join(cwd, name);
        if (buffer || (wants(name) && !unsaved.includes(file))) hits.push({ file, ...hit });
      }
      if (hits.length >= MAX_FOUND) break;
    }
    return hits;
  };

  const legacy = ['gbk', editor.encoding(scope.path)].filter((name) => !name.startsWith('utf'));
  // PCRE2, which look-around needs, has no raw bytes. And an error should be about what the model wrote.
  const hits = await search(await widenPattern(query.pattern, legacy)).catch(() => search(query.pattern));
  for (const file of unsaved) hits.push(...(await search(query.pattern, file)));
  return hits;
}

/** Latin-1 carries the bytes through the regular expression unchanged. */
function parseRecords(batch: Buffer) {
  const records = batch.toString('latin1').matchAll(/^(?:\.\/)?([^\0\n]+)\0(\d+):([^\n]*)/gm);
  return Array.from(records, ([, name = '', line = '', text = '']) => ({
    name: Buffer.from(name, 'latin1').toString(),
    line: Number(line),
    bytes: Buffer.from(text, 'latin1'),
  }));
}

/** One line says too little of its encoding, so a line in doubt is read as its whole file would be. */
function lineDecoder({ workspace, editor }: FileAccess) {
  let last: { path: string; file: TextFile | undefined } | undefined;
  return async ({ file: path, bytes }: Hit): Promise<string> => {
    if (isAscii(bytes) || (isUtf8(bytes) && /[\u3000-\ud7ff]/.test(bytes.toString())))
      return bytes.toString();

    if (last?.path !== path) {
      last = { path, file: await loadText(workspace.describe(path), editor).catch(() => undefined) };
    }
    if (last.file?.kind === 'huge') return (await decodeText(bytes, editor.encoding(path)))?.text ?? '';
    // ripgrep has already turned UTF-16 into UTF-8.
    if (last.file?.kind === 'saved' && !last.file.encoding.name.startsWith('utf'))
      return last.file.encoding.decode(bytes);
    return bytes.toString();
  };
}
