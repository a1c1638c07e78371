import fs from 'node:fs';
import * as v from 'valibot';
import type { CommandAction, Target } from '../agent/action';
import type { Outcome, Tool, ToolContext } from '../agent/tool';
import type { Workspace } from '../files/workspace';
import { endingForModel, endingForUser, shortCommand, statusOf, summarise } from '../shell/endings';
import { DRAIN_MS, type Execution } from '../shell/execution';
import { type Jobs, MAX_RUNNING_JOBS } from '../shell/jobs';
import { plainWords } from '../shell/judge/grammar';
import { cardWriter, report, reportJob } from '../shell/report';
import type { Runnable } from '../shell/runner';
import type { ShellAccess, ShellSettings } from '../shell/shell';
import { waitUpTo } from '../shell/wait-up-to';
import { defineTool } from './define-tool';

/** The most that the model may ask for. Larger numbers are usually milliseconds. */
const MAX_TIMEOUT_SECONDS = 3600;
/** A job that fails at once, on a typo or a port in use, is reported by the call that started it. */
const JOB_START_MS = 1000;

export function runShell({ workspace, shell }: { workspace: Workspace; shell: ShellAccess }): Tool {
  const { runner, jobs, settings } = shell;
  return defineTool({
    name: 'run_shell',
    does: 'acts',
    description:
      'Run a shell command, a script or the tests, and get what it prints and its exit code. It gets no input and no TTY; ' +
      'cd and variables do not carry over. To read, search or change files, use the file tools.',
    parameters: v.object({
      command: v.pipe(v.string(), v.description('The command line to run')),
      cwd: v.optional(v.pipe(v.string(), v.description('Folder to run in. Default: the workspace'))),
      timeout_seconds: v.optional(v.number()),
      background: v.optional(v.pipe(v.boolean(), v.description('true for servers and watchers'))),
    }),

    async prepare({ command, cwd, timeout_seconds, background = false }, context) {
      if (!command.trim()) throw new Error('The command is empty.');
      if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
      const current = settings();
      const folder = await workspace.resolve(cwd ?? '.');
      if (!folder.outside) checkFolder(folder);

      const runnable = await runnableOf(command, shell);
      if (current.trusted) void runner.warmUp();
      const facts = await shell.examine(command, folder);
      const action: CommandAction = {
        kind: 'command',
        command,
        folder,
        background,
        outsideSandbox: false,
        ...facts,
      };

      return {
        title: shortCommand(command),
        action,
        async run({ show, sandboxed }) {
          if (sandboxed) throw new Error('There is no sandbox to run it in.');
          checkFolder(folder);
          if (background && jobs.list().length >= MAX_RUNNING_JOBS) {
            throw new Error(`${MAX_RUNNING_JOBS} jobs are running already. Stop one with shell_job first.`);
          }

          const execution = await runner.start(runnable, folder.path, context.signal);
          if (!execution) {
            return { status: 'stopped', text: 'Stopped before it ran.', summary: shortCommand(command) };
          }
          if (background) return startJob(execution, action, context, jobs);
          const seconds = timeoutOf(timeout_seconds, current);
          return runToEnd(execution, action, { ...context, show, seconds }, shell);
        },
      };
    },
  });
}

function checkFolder({ path, label }: Target): void {
  if (!fs.existsSync(path) || !fs.statSync(path).isDirectory())
    throw new Error(`cwd "${label}" is not a folder. Leave it out to run in the workspace.`);
}

async function runnableOf(command: string, { runner, settings }: ShellAccess): Promise<Runnable> {
  const shell = await runner.shell();
  if (!settings().shellSyntax) return { words: plainWords(command, shell?.kind ?? 'bash') ?? [] };
  if (shell) return { shell, command };
  throw new Error('Neither bash nor, on Windows, PowerShell is installed. Ask the user to install it.');
}

/** Whoever turns the shell off wants firm limits, so there the model can only shorten the setting. */
function timeoutOf(
  asked: number | undefined,
  { timeoutSeconds, shellSyntax: syntax }: ShellSettings,
): number {
  if (asked === undefined || asked <= 0) return timeoutSeconds;
  return Math.min(asked, syntax ? Math.max(timeoutSeconds, MAX_TIMEOUT_SECONDS) : timeoutSeconds);
}

async function startJob(execution: Execution, action: CommandAction, context: ToolContext, jobs: Jobs) {
  const job = jobs.add(execution, action.command, action.folder.label);
  await waitUpTo(JOB_START_MS, execution.closed, context.signal);
  if (!context.signal.aborted) return reportJob(job, context);

  await execution.stop('user');
  return { ...(await reportJob(job, context)), status: 'stopped' as const };
}

async function runToEnd(
  execution: Execution,
  { command, folder }: CommandAction,
  context: ToolContext & { show: (text: string) => void; seconds: number },
  { terminals, jobs }: ShellAccess,
): Promise<Outcome> {
  const view = terminals.open({
    command,
    folder: folder.label,
    interrupt: () => void execution.stop('user'),
  });
  const toCard = cardWriter(context.show);
  execution.onOutput = (output) => {
    view.write(output);
    toCard(output);
  };

  const exited = await waitUpTo(context.seconds * 1000, execution.exited, context.signal);
  if (exited) await waitUpTo(DRAIN_MS, execution.closed, context.signal);
  if (exited?.kind === 'stopped' || !exited || context.signal.aborted) {
    await execution.stop(exited || context.signal.aborted ? 'user' : 'timeout');
  }

  const ending = await execution.exited;
  const result = endingForUser(ending);
  view.end(result);

  let lastLine = endingForModel(ending);
  // What `cmd &` left behind becomes a job, so that it can be seen and stopped.
  if (execution.running) {
    const { id } = jobs.add(execution, command, folder.label);
    lastLine += ` It left a process running, as ${id}. Use shell_job to read or stop it.`;
  }
  const text = await report(execution, lastLine, context);
  return { status: statusOf(ending), text, summary: summarise(command, result) };
}
