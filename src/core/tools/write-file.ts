import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Editor } from '../files/editor';
import { rewrite } from '../files/match';
import { ALL_LINES, linesSeen } from '../files/stamp';
import type { Workspace } from '../files/workspace';
import { loadForChange, planChange } from './change-plan';
import { defineTool } from './define-tool';

export function writeFile(access: { workspace: Workspace; editor: Editor }) {
  return defineTool({
    name: 'write_file',
    does: 'edits',
    description:
      'Create a file and its folders, or replace a file that you have read in full. For part of a file, use edit_file.',
    parameters: v.object({
      file_path: v.pipe(v.string(), v.description('With the name of the file')),
      content: v.string(),
    }),

    async prepare({ file_path, content }, context) {
      if (/[\\/]$/.test(file_path))
        throw new Error(`${file_path} names a folder. Writing a file in it creates it.`);
      const target = await access.workspace.resolve(file_path);
      const { label } = target;
      const file = await loadForChange(target, access.editor);
      if (file?.text) requireRead(label, file.text, context.stampsOf(target.path).at(-1));

      const replacements = file?.text ? rewrite(file.text, content) : [{ start: 0, end: 0, text: content }];
      if (replacements.length === 0) {
        const outcome = { text: `${label} already has this content.`, summary: t('No change to {0}', label) };
        return {
          title: t('Edit {0}', label),
          action: { kind: 'read', target },
          run: () => Promise.resolve(outcome),
        };
      }

      const report = file ? `Wrote ${label}.` : `Created ${label}.`;
      return planChange({ target, file, replacements, linesSeen: ALL_LINES, report }, access, context);
    },
  });
}

function requireRead(label: string, text: string, stamp: string | undefined): void {
  const lines = linesSeen(text, stamp);
  if (lines === ALL_LINES) return;

  const reason =
    stamp === undefined
      ? 'exists, and you have not read it'
      : lines === undefined
        ? 'has changed since you read it'
        : 'has lines that you have not read';
  throw new Error(`Nothing was written: ${label} ${reason}. Read all of it first, or use edit_file.`);
}
