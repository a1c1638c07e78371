import type { ToolContext } from '../../../src/core/agent/tool';
import { allTools } from '../../../src/core/tools/all-tools';
import { ripgrep } from '../../support/programs';
import { prepareCall, runPlan } from '../../support/tool-call';
import { createWorkspace } from '../../support/workspace';

export const posix = process.platform !== 'win32';
const program = await ripgrep();

/** A workspace with its file tools, which remember what the model has seen as a conversation does. */
export function project(...layout: Parameters<typeof createWorkspace>) {
  const folder = createWorkspace(...layout);
  const access = { ...folder, ripgrep: program };
  const tools = allTools(access);
  const stamps = new Map<string, string>();

  const prepare = (name: string, args: object, context: Partial<ToolContext> = {}) =>
    prepareCall(
      tools.find((tool) => tool.spec.name === name)!,
      args,
      { lastSeen: (path) => stamps.get(path), ...context },
    );

  const call = async (...request: Parameters<typeof prepare>) => {
    const outcome = await runPlan(await prepare(...request));
    for (const { path, stamp } of outcome.seen ?? []) stamps.set(path, stamp);
    return outcome.text;
  };

  const edit = (file_path: string, old_string: string, new_string: string, replace_all = false) =>
    call('edit_file', { file_path, old_string, new_string, replace_all });

  return { ...access, tools, prepare, call, edit, text: (name: string) => folder.read(name).toString() };
}
