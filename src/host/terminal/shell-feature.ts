import * as vscode from 'vscode';
import * as z from 'zod';
import type { Tool } from '../../core/agent/tool';
import type { Workspace } from '../../core/files/workspace';
import { describeShell } from '../../core/shell/find-shell';
import { Jobs } from '../../core/shell/jobs';
import type { Judge } from '../../core/shell/judge/judge';
import { Runner } from '../../core/shell/runner';
import { typeableCommand } from '../../core/shell/terminal-text';
import { runShell, type ShellSettings } from '../../core/tools/run-shell';
import { shellJob } from '../../core/tools/shell-job';
import { AgentTerminals } from './agent-terminals';

export interface ShellFeature {
  /** `run_shell` and `shell_job`. */
  tools: Tool[];
  jobs: Jobs;
  /** A sentence or two for the system prompt. It waits for no rc file. */
  describe: () => Promise<string>;
  /** Hands a command to a normal terminal, typed but not run. `cwd` is absolute. */
  typeIntoTerminal: (command: string, cwd: string | undefined) => void;
  /** Ends every process that a command started. */
  dispose(): void;
}

/** Builds everything that runs commands. No process starts and no terminal opens until one is needed. */
export function createShell(options: {
  workspace: Workspace;
  judge: Judge;
  /** The variables that hold API keys. */
  hiddenVariables: readonly string[];
}): ShellFeature {
  const { workspace, judge, hiddenVariables } = options;
  const runner = new Runner(process.env, hiddenVariables);
  const terminals = new AgentTerminals();
  const jobs = new Jobs(terminals);

  return {
    tools: [runShell({ workspace, judge, runner, jobs, terminals, settings }), shellJob(jobs)],
    jobs,
    describe: async () => describeShell(await runner.shell(), settings().syntax),
    typeIntoTerminal: (command, cwd) => typeIntoTerminal(command, cwd, hiddenVariables),
    dispose() {
      jobs.dispose();
      runner.dispose();
      terminals.dispose();
    },
  };
}

function settings(): ShellSettings {
  const section = vscode.workspace.getConfiguration('bread.shell');
  const fallback = section.inspect<number>('timeoutSeconds')?.defaultValue ?? 0;
  return {
    timeoutSeconds: z.number().positive().catch(fallback).parse(section.get('timeoutSeconds')),
    // A value that is not a boolean was meant to change the default.
    syntax: section.get('syntax') === true,
  };
}

function typeIntoTerminal(
  command: string,
  cwd: string | undefined,
  hiddenVariables: readonly string[],
): void {
  // Always a new one: an open terminal may be running a program that would take the text as its input.
  const env = Object.fromEntries(hiddenVariables.map((name) => [name, null]));
  const terminal = vscode.window.createTerminal({ cwd, env });
  terminal.show();
  terminal.sendText(typeableCommand(command, process.platform === 'win32' ? 'powershell' : 'bash'), false);
}
