// All that runs a turn or acts on the workspace. It is half of the code, and showing a conversation needs none of it, so it is a
// bundle of its own: other files import only its type.
import * as vscode from 'vscode';
import { fixedTokens } from '../core/agent/budget';
import type { Editor } from '../core/files/editor';
import { FileFinder } from '../core/files/file-finder';
import { findRipgrep } from '../core/files/ripgrep';
import type { Workspace } from '../core/files/workspace';
import { KEY_VARIABLES } from '../core/model/providers';
import { turnStarter } from '../core/session/active-turn';
import { Briefer } from '../core/session/briefing';
import { describeShell } from '../core/shell/find-shell';
import type { Jobs } from '../core/shell/jobs';
import { Judge } from '../core/shell/judge/judge';
import { Runner } from '../core/shell/runner';
import type { Terminals } from '../core/shell/terminal';
import { allTools } from '../core/tools/all-tools';
import { Snapshots } from '../core/undo/snapshots';
import { CommandTracker } from '../core/undo/track-command';
import { watchSaves } from './changes/watch-saves';
import type { Settings } from './settings';

export type Toolbox = ReturnType<typeof createToolbox>;

/** No process starts until one is needed. All that were started end with the extension. */
export function createToolbox(
  context: vscode.ExtensionContext,
  {
    workspace,
    editor,
    jobs,
    terminals,
    settings,
  }: { workspace: Workspace; editor: Editor; jobs: Jobs; terminals: Terminals; settings: Settings },
) {
  const files = { workspace, editor, ripgrep: findRipgrep(vscode.env.appRoot) };
  const judge = new Judge(context.asAbsolutePath('dist/grammars'), workspace);
  const commands = new CommandTracker(files);
  const runner = new Runner(process.env, KEY_VARIABLES);
  context.subscriptions.push(runner);

  const tools = allTools({ ...files, judge, runner, jobs, terminals, settings: () => settings.shell });
  const briefer = new Briefer(workspace, async () =>
    describeShell(await runner.shell(), settings.shell.syntax),
  );

  return {
    judge,
    finder: new FileFinder(files),
    fixedTokens: fixedTokens(tools),
    startTurn: turnStarter(tools, briefer),
    snapshots: (folder: string) =>
      new Snapshots(folder, {
        workspace,
        editor,
        commands,
        watchSaves,
        followCommands: () => settings.undoCommands,
      }),
  };
}
