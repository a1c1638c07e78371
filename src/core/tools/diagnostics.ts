import fs from 'node:fs/promises';
import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Editor } from '../files/editor';
import { explainOpening } from '../files/file-errors';
import { within } from '../files/paths';
import type { Workspace } from '../files/workspace';
import { defineTool } from './define-tool';
import { listing } from './listing';
import { describeProblem, openProblems } from './problems';

const MAX_SHOWN = 100;
const UNCHECKED =
  'The editor has reported nothing, but may not have checked this. To be sure, run the compiler or the tests.';

export function diagnostics({ workspace, editor }: { workspace: Workspace; editor: Editor }) {
  return defineTool({
    name: 'diagnostics',
    does: 'reads',
    description:
      "The editor's errors and warnings. Name a file to have it checked; otherwise they mostly cover open files.",
    parameters: v.object({ path: v.optional(v.string()) }),

    async prepare({ path }, { signal, maxCharacters }) {
      const scopes = await workspace.resolveScope(path);
      const [target] = scopes;
      return {
        title: path ? t('Check {0} for problems', target.label) : t('Check for problems'),
        action: { kind: 'read', target },
        async run() {
          const stats = await fs.stat(target.path).catch((error: unknown) => explainOpening(error, target));
          const checked = stats.isFile() ? await editor.check(target.path, signal) : undefined;
          signal.throwIfAborted();

          const problems = (checked ?? openProblems(editor, workspace))
            .filter((problem) => scopes.some((scope) => within(scope.path, problem.path) !== undefined))
            .sort(
              (a, b) =>
                a.severity.localeCompare(b.severity) || a.path.localeCompare(b.path) || a.line - b.line,
            );
          if (problems.length === 0) {
            return checked
              ? { text: `No problems in ${target.label}.`, summary: t('No problems in {0}', target.label) }
              : { text: UNCHECKED, summary: t('Nothing reported; the editor may not have checked') };
          }

          const lines = problems.slice(0, MAX_SHOWN).map((problem) => describeProblem(problem, workspace));
          return {
            text: listing(lines, maxCharacters, 'Name a file or folder for the rest.', problems.length),
            summary: t('Problems found: {0}', problems.length),
          };
        },
      };
    },
  });
}
