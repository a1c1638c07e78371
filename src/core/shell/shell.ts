// The window's means of judging and running commands, as the tools and the faces see them.
import { t } from '@vscode/l10n';
import type { CommandAction, Target } from '../agent/action';
import type { Workspace } from '../files/workspace';
import { describeShell } from './find-shell';
import { Jobs } from './jobs';
import { Judge } from './judge/judge';
import type { Dialect } from './judge/scanner';
import { Runner } from './runner';
import type { Terminals } from './terminal';

export interface ShellSettings {
  trusted: boolean;
  readOnly: boolean;
  autoCommands: boolean;
  blockedPrograms: readonly string[];
  /** Further folders that a sandboxed command may write to, as the user wrote them. */
  writableFolders: readonly string[];
  timeoutSeconds: number;
  /** False is the shell-free mode. */
  shellSyntax: boolean;
}

interface ShellPorts {
  workspace: Workspace;
  terminals: Terminals;
  settings: () => ShellSettings;
  grammars: string;
  /** Bread Agent's own folder. */
  storage: string;
  env: NodeJS.ProcessEnv;
  /** They hold API keys, and reach no child. */
  hiddenVariables: readonly string[];
}

export type ShellAccess = ReturnType<typeof createShell>;

export function createShell({ workspace, terminals, settings, grammars, env, hiddenVariables }: ShellPorts) {
  const judge = new Judge(grammars, workspace);
  const runner = new Runner(env, hiddenVariables);
  const jobs = new Jobs(terminals);

  return {
    runner,
    jobs,
    terminals,
    settings,

    /** A sentence or two for the system prompt. */
    describe: async () => describeShell(await runner.shell(), settings().shellSyntax),

    /** What running a command would be. `folder` is undefined with no folder open. It runs nothing. */
    async examine(
      command: string,
      folder: Target | undefined,
      dialect?: Dialect,
    ): Promise<Pick<CommandAction, 'judgement' | 'noSandbox'>> {
      const shell = dialect ?? (await runner.shell())?.kind ?? 'bash';
      return {
        judgement: await judge.judge(command, { shell, cwd: folder?.path }),
        noSandbox: t('This machine has no sandbox for commands.'),
      };
    },

    dispose() {
      jobs.dispose();
      runner.dispose();
    },
  };
}
