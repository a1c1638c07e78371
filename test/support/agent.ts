// The real core outside the editor: log on disk, gate, tools, shell and undo. Tests, benchmarks, the soak and
// the evaluation all run on it.
import path from 'node:path';
import type { Answer, Approval } from '../../src/core/agent/approval';
import { History } from '../../src/core/conversation/history';
import { Workspace } from '../../src/core/files/workspace';
import { EndpointModel, type EndpointOptions } from '../../src/core/model/endpoint-model';
import { KEY_VARIABLES } from '../../src/core/model/providers';
import { turnStarter } from '../../src/core/session/active-turn';
import { Briefer } from '../../src/core/session/briefing';
import { Sessions } from '../../src/core/session/sessions';
import { describeShell } from '../../src/core/shell/find-shell';
import { Jobs } from '../../src/core/shell/jobs';
import { Judge } from '../../src/core/shell/judge/judge';
import { Runner } from '../../src/core/shell/runner';
import { allTools } from '../../src/core/tools/all-tools';
import { Snapshots } from '../../src/core/undo/snapshots';
import { CommandTracker } from '../../src/core/undo/track-command';
import { MemoryEditor } from './memory-editor';
import { defaultPermissions } from './tool-call';

const GRAMMARS = 'node_modules/@vscode/tree-sitter-wasm/wasm';

export interface AgentOptions extends Partial<EndpointOptions> {
  baseUrl: string;
  roots: string[];
  /** Stands for the extension's global storage. */
  storage: string;
  ripgrep?: string;
}

export function createAgent({ roots, storage, ripgrep, ...endpoint }: AgentOptions) {
  const workspace = new Workspace(() => roots.map((root) => ({ name: path.basename(root), path: root })));
  const editor = new MemoryEditor();
  const files = { workspace, editor, ripgrep };
  const history = new History(storage, () => roots);

  // No rc file of the developer's is read, and no terminal is drawn.
  const runner = new Runner({ ...process.env, SHELL: undefined }, KEY_VARIABLES);
  const terminals = { open: () => ({ write() {}, end() {} }) };
  const jobs = new Jobs(terminals);
  const judge = new Judge(GRAMMARS, workspace);
  const settings = () => ({ timeoutSeconds: 30, syntax: true });

  /** The user's side. Change any of it at any time. */
  const user = {
    model: new EndpointModel({ model: 'deepseek-flash', ...endpoint }),
    maxSteps: 50,
    undoCommands: true,
    permissions: defaultPermissions(),
    /** Undefined leaves the question open. */
    answer: (() => ({ choice: 'allow' })) as (approval: Approval) => Answer | undefined,
  };

  const commands = new CommandTracker(files);
  const tools = allTools({ ...files, judge, runner, jobs, terminals, settings });
  const briefer = new Briefer(workspace, async () => describeShell(await runner.shell(), true));
  const toolbox = {
    startTurn: turnStarter(tools, briefer),
    snapshots: (folder) =>
      new Snapshots(folder, { ...files, commands, followCommands: () => user.undoCommands }),
  };
  const sessions = new Sessions(
    {
      workspace,
      history,
      model: async () => user.model,
      toolbox: async () => toolbox,
      permissions: () => user.permissions,
      maxSteps: () => user.maxSteps,
    },
    (event) => {
      const answer = event.type === 'approval' && user.answer(event.approval);
      if (answer) event.approval.answer(answer);
    },
  );

  async function close() {
    await sessions.stopAll();
    jobs.dispose();
    runner.dispose();
  }
  return { sessions, history, editor, user, close };
}
