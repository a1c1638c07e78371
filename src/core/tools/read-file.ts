import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Target } from '../agent/action';
import type { Outcome, ToolContext } from '../agent/tool';
import type { Editor } from '../files/editor';
import { takePage, type Page, type Position } from '../files/page';
import { ALL_LINES, linesSeen, stampOf } from '../files/stamp';
import { loadText, streamText } from '../files/text-file';
import type { Workspace } from '../files/workspace';
import { countLines } from '../text/lines';
import { defineTool } from './define-tool';
import { NOTE_CHARACTERS } from './listing';

const DEFAULT_LINES = 2000;

export function readFile({ workspace, editor }: { workspace: Workspace; editor: Editor }) {
  return defineTool({
    name: 'read_file',
    does: 'reads',
    description:
      'Read a file, to see what it says or to answer a question about it. Each line comes after its number and a tab.',
    parameters: v.object({
      file_path: v.pipe(v.string(), v.description('Relative to the workspace, or absolute')),
      offset: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.description('First line, from 1'))),
      limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.description('Number of lines'))),
      column: v.optional(v.pipe(v.number(), v.integer(), v.description('To continue a cut line'))),
    }),

    async prepare({ file_path, offset = 1, limit = DEFAULT_LINES, column = 1 }, context) {
      const target = await workspace.resolve(file_path);
      const from = { line: Math.max(1, offset), column: Math.max(1, column) };
      return {
        title: t('Read {0}', target.label),
        action: { kind: 'read', target },
        run: () => read(target, from, limit, editor, context),
      };
    },
  });
}

async function read(
  target: Target,
  from: Position,
  limit: number,
  editor: Editor,
  context: ToolContext,
): Promise<Outcome> {
  const { path, label } = target;
  const file = await loadText(target, editor);
  const pieces = file.kind === 'huge' ? streamText(target, editor, context.signal) : [file.text];
  const characters = Math.max(context.maxCharacters - NOTE_CHARACTERS, NOTE_CHARACTERS);
  const page = await takePage(pieces, from, { lines: limit, characters });
  const size = () => (file.kind === 'huge' ? `${file.stats.size} bytes` : `${countLines(file.text)} lines`);

  const empty = page.lines.length === 0;
  if (empty && (file.kind === 'huge' || file.text !== '')) {
    throw new Error(`${label} ends before that place. It has ${size()}.`);
  }

  const notes = [
    empty && '[The file is empty.]',
    file.kind === 'saved' &&
      !file.encoding.name.startsWith('utf') &&
      `[Read as ${file.encoding.name}. Edits keep that.]`,
    file.kind === 'unsaved' && '[This is unsaved text from the editor.]',
    page.next && `[The file has ${size()}. ${howToGoOn(page.next)}]`,
  ];
  const stamp =
    file.kind === 'huge'
      ? String(file.stats.mtimeMs)
      : stampAfter(file.text, from, page, () => context.stampsOf(path).at(-1));
  return {
    text: [...page.lines, ...notes.filter((note) => typeof note === 'string')].join('\n'),
    summary: empty
      ? t('Read {0}, which is empty', label)
      : t('Read {0}, lines {1}–{2}', label, from.line, from.line + page.lines.length - 1),
    seen: [{ path, label, stamp }],
  };
}

function howToGoOn({ line, column }: Position): string {
  return column === 1
    ? `Continue with offset=${line}.`
    : `Line ${line} is cut. Continue with offset=${line}, column=${column}.`;
}

/** Pages add up to having read the file as long as they leave no gap. */
function stampAfter(text: string, from: Position, { next }: Page, earlier: () => string | undefined): string {
  if (from.line === 1 && !next) return stampOf(text, ALL_LINES);

  const known = linesSeen(text, earlier()) ?? 0;
  const reached = next ? next.line - 1 : ALL_LINES;
  return stampOf(text, from.line <= known + 1 ? Math.max(known, reached) : known);
}
