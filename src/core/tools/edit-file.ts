import * as v from 'valibot';
import type { Target } from '../agent/action';
import type { ToolContext } from '../agent/tool';
import type { Editor } from '../files/editor';
import { findMatches } from '../files/match';
import { nearestLines, numberedLines } from '../files/nearest-lines';
import { applyReplacements } from '../files/replacement';
import { ALL_LINES, linesSeen } from '../files/stamp';
import type { LoadedFile } from '../files/text-file';
import type { Workspace } from '../files/workspace';
import { LINE_END, linesThatFit } from '../text/lines';
import { loadForChange, planChange, type Change } from './change-plan';
import { defineTool } from './define-tool';

const MAX_MATCHES_SHOWN = 5;

const parameters = v.object({
  file_path: v.string(),
  old_string: v.string(),
  new_string: v.string(),
  replace_all: v.optional(v.boolean()),
});
type Edit = v.InferOutput<typeof parameters>;

export function editFile(access: { workspace: Workspace; editor: Editor }) {
  return defineTool({
    name: 'edit_file',
    does: 'edits',
    description:
      'Replace text in a file. Copy old_string exactly from read_file, without line numbers, ' +
      'and with enough lines to match only once, unless replace_all is true. Encoding and line ends are kept.',
    parameters,

    async prepare(edit, context) {
      if (edit.old_string === '')
        throw new Error('old_string is empty. To create or fill a file, use write_file.');
      const target = await access.workspace.resolve(edit.file_path);
      const file = await loadForChange(target, access.editor);
      if (!file)
        throw new Error(`${target.label} does not exist. Use glob to find it, or write_file to create it.`);

      const known = linesSeen(file.text, context.stampsOf(target.path).at(-1)) === ALL_LINES;
      try {
        const change = describeChange(target, file, edit, context);
        return await planChange({ ...change, linesSeen: known ? ALL_LINES : 0 }, access, context);
      } catch (error) {
        // The gate has not asked yet, and even the kind of failure tells something of the content.
        if (known || !(target.secret || target.outside)) throw error;
      }
      throw new Error(`The edit does not apply to ${target.label}. Read the whole file, then try again.`);
    },
  });
}

function describeChange(
  target: Target,
  file: LoadedFile,
  edit: Edit,
  context: ToolContext,
): Omit<Change, 'linesSeen'> {
  const { label } = target;
  const { lines, loose, replacements, replaced } = findMatches(file.text, edit.old_string, edit.new_string);
  const refuse = (reason: string, excerpt: string[]) =>
    new Error(linesThatFit([`Nothing was changed: ${reason}`, ...excerpt], context.maxCharacters).join('\n'));

  if (file.text === '') throw refuse(`${label} is empty. Use write_file to fill it.`, []);
  if (lines.length === 0) {
    const nearest = nearestLines(file.text, edit.old_string);
    throw refuse(
      `old_string is not in ${label}.${hint(edit.old_string, nearest)} The nearest lines:`,
      nearest,
    );
  }
  if (lines.length > 1 && !edit.replace_all) {
    const all = file.text.split(LINE_END);
    const places = [...new Set(lines)].slice(0, MAX_MATCHES_SHOWN);
    throw refuse(
      `old_string matches ${lines.length} times in ${label}. Add lines around it, or set replace_all.`,
      places.flatMap((line) => ['…', ...numberedLines(all, line - 2, line + 1)]),
    );
  }
  if (applyReplacements(file.text, replacements) === file.text) {
    throw refuse(`${label} would be the same with new_string. Line ends are always kept as they are.`, []);
  }

  const where = replaced === 1 ? `at line ${lines[0] ?? 1}` : `in ${replaced} places`;
  const how = loose ? ' old_string differed in spacing or punctuation; the file kept its own.' : '';
  return { target, file, replacements, report: `Edited ${label} ${where}.${how}` };
}

function hint(oldString: string, nearest: string[]): string {
  if (/^ *\d+\t/.test(oldString)) return ' Leave out the line numbers.';
  const tabs = nearest.some((line) => /^\d+\t\t/.test(line));
  return tabs && /^ /m.test(oldString) ? ' The file is indented with tabs, and old_string with spaces.' : '';
}
