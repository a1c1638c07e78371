import { onTestFinished } from 'vitest';
import type { ToolContext } from '../../src/core/agent/tool';
import { Jobs } from '../../src/core/shell/jobs';
import { Judge } from '../../src/core/shell/judge/judge';
import { Runner } from '../../src/core/shell/runner';
import type { TerminalRun, Terminals } from '../../src/core/shell/terminal';
import { runShell, type ShellSettings } from '../../src/core/tools/run-shell';
import { shellJob } from '../../src/core/tools/shell-job';
import { callTool } from './tool-call';
import { createWorkspace } from './workspace';

const GRAMMARS = 'node_modules/@vscode/tree-sitter-wasm/wasm';

/** Keeps what each command would show in its terminal. */
class MemoryTerminals implements Terminals {
  runs: (TerminalRun & { output: string; result?: string })[] = [];

  open(run: TerminalRun) {
    const shown: (typeof this.runs)[number] = { ...run, output: '' };
    this.runs.push(shown);
    return {
      write: (output: string) => void (shown.output += output),
      end: (result: string) => void (shown.result = result),
    };
  }
}

/** The real shell tools in a temporary workspace. No rc file is read unless `env` names a SHELL. */
export function createShellTools({
  files = {},
  env = {},
  hidden = [],
  ...chosen
}: Partial<ShellSettings> & {
  files?: Record<string, string | Uint8Array>;
  env?: NodeJS.ProcessEnv;
  hidden?: string[];
} = {}) {
  const folder = createWorkspace({ '../home/': '', ...files });
  const { workspace, at } = folder;
  const runner = new Runner({ ...process.env, SHELL: undefined, HOME: at('../home'), ...env }, hidden);
  const terminals = new MemoryTerminals();
  const jobs = new Jobs(terminals);
  onTestFinished(() => runner.dispose());

  const settings = () => ({ timeoutSeconds: 30, syntax: true, ...chosen });
  const judge = new Judge(GRAMMARS, workspace);
  const tool = runShell({ workspace, judge, runner, jobs, terminals, settings });
  const outputFolder = at('../output');
  return {
    ...folder,
    runner,
    terminals,
    jobs,
    tool,
    outputFolder,
    run: (command: string, args = {}, context: Partial<ToolContext> = {}) =>
      callTool(tool, { command, ...args }, { outputFolder, ...context }),
    job: (args: object, context: Partial<ToolContext> = {}) =>
      callTool(shellJob({ jobs }), args, { outputFolder, ...context }),
  };
}
