import type { ToolContext } from '../agent/tool';
import type { Editor, Problem } from '../files/editor';
import { isSecret } from '../files/secrets';
import type { Workspace } from '../files/workspace';
import { clip } from '../text/clip';
import { listing } from './listing';

const MAX_MESSAGE_LENGTH = 400;
/** An edit's result is about the edit. The diagnostics tool has the full list. */
const MAX_NEW_ERRORS = 10;

/** A message may quote its file, so those that the gate would ask about are left out. */
export function openProblems(editor: Editor, workspace: Workspace): Problem[] {
  const problems = editor.problems();
  const files = [...new Set(problems.map(({ path }) => path))];
  const open = new Set(files.filter((path) => workspace.rootOf(path) && !isSecret(path)));
  return problems.filter(({ path }) => open.has(path));
}

export function describeProblem({ path, line, severity, message }: Problem, workspace: Workspace): string {
  return `${workspace.label(path)}:${line}: ${severity}: ${clip(message.replace(/\s+/g, ' '), MAX_MESSAGE_LENGTH)}`;
}

/** Makes a change to a file, and adds to its report the errors, in any file, that were not there before. */
export async function withNewErrors(
  report: string,
  path: string,
  change: () => Promise<unknown>,
  { workspace, editor }: { workspace: Workspace; editor: Editor },
  { signal, maxCharacters }: ToolContext,
): Promise<string> {
  const errors = () => openProblems(editor, workspace).filter(({ severity }) => severity === 'error');
  // An edit moves the errors below it, so the line is no part of what makes two the same.
  const identity = (problem: Problem) => `${problem.path}\0${problem.message}`;
  const known = new Map<string, number>();
  for (const error of errors()) known.set(identity(error), (known.get(identity(error)) ?? 0) + 1);

  await change();
  await editor.awaitReport(path, signal);

  const fresh = errors().filter((error) => {
    const left = known.get(identity(error)) ?? 0;
    known.set(identity(error), left - 1);
    return left <= 0;
  });
  if (fresh.length === 0) return report;

  const heading = `${report}\nThe editor reports new errors:\n`;
  const lines = fresh.slice(0, MAX_NEW_ERRORS).map((error) => describeProblem(error, workspace));
  return heading + listing(lines, maxCharacters - heading.length, 'Use diagnostics for all.', fresh.length);
}
