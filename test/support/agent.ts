// The real core outside the editor: log on disk, gate, tools, shell and undo. Tests, benchmarks, the soak and
// the evaluation all run on it.
import path from 'node:path';
import type { Permissions } from '../../src/core/agent/action';
import type { Answer, Approval } from '../../src/core/agent/approval';
import { History } from '../../src/core/conversation/history';
import { Workspace } from '../../src/core/files/workspace';
import { EndpointModel, type EndpointOptions } from '../../src/core/model/endpoint-model';
import { KEY_VARIABLES } from '../../src/core/model/providers';
import { Sessions } from '../../src/core/session/sessions';
import { describeShell } from '../../src/core/shell/find-shell';
import { Jobs } from '../../src/core/shell/jobs';
import { Judge } from '../../src/core/shell/judge/judge';
import { Runner } from '../../src/core/shell/runner';
import { fileTools } from '../../src/core/tools/file-tools';
import { runShell } from '../../src/core/tools/run-shell';
import { shellJob } from '../../src/core/tools/shell-job';
import { Snapshots } from '../../src/core/undo/snapshots';
import { MemoryEditor } from './memory-editor';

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
    permissions: {
      trusted: true,
      readOnly: false,
      autoEdits: false,
      allowedCommands: [],
      blockedPrograms: [],
    } as Permissions,
    /** Undefined leaves the question open. */
    answer: (() => ({ choice: 'allow' })) as (approval: Approval) => Answer | undefined,
  };

  const sessions = new Sessions(
    {
      workspace,
      history,
      tools: [
        ...fileTools(files),
        runShell({ workspace, judge, runner, jobs, terminals, settings }),
        shellJob(jobs),
      ],
      model: async () => user.model,
      describeShell: async () => describeShell(await runner.shell(), true),
      snapshots: (folder) => new Snapshots(folder, { ...files, followCommands: () => user.undoCommands }),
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
