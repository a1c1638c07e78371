import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { filesOf, restoreFiles } from '../../../src/core/session/turn-changes';
import { readEntry, Scan } from '../../../src/core/undo/scan';
import { startAgent } from '../../support/agent';
import { ripgrep } from '../../support/programs';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

export const windows = process.platform === 'win32';

/**
 * The real agent with one turn under way, where the test does what a tool or a command would. Each restore is made
 * in a new window, as after a reload.
 */
export async function createProject(files = {}, { roots = ['.'], ...ports } = {}) {
  const project = createWorkspace(files, roots);
  const { workspace, editor, at, write, root } = project;
  const program = await ripgrep();
  const openWindow = (id?: string) => {
    const agent = startAgent({
      roots: roots.map(at),
      storage: at('../storage'),
      ripgrep: program,
      ports: { editor, ...ports },
    });
    onTestFinished(agent.close);
    return { ...agent, session: agent.sessions.open(id).session };
  };

  const { session, user } = openWindow();
  const { conversation, snapshots } = session;
  const log = (draft) => conversation.write(() => conversation.append(draft));
  const turn = {
    id: (await log({ type: 'user', text: 'Go' })).id,
    changes: [],
    untracked: [],
    conflicts: [],
    complete: true,
  };

  async function follow(action, work) {
    const following = await snapshots.follow(action, turn.changes);
    turn.complete = (await snapshots.covers(action)) && following.complete;
    await work();
    const tracked = await following.finish();
    turn.changes.push(...tracked.changes);
    turn.untracked.push(...tracked.untracked);
    await log({ type: 'result', call: '', status: 'ok', text: '', summary: '', ...tracked });
  }
  async function change(kind, name, work, destination?) {
    const file = { change: kind, target: await workspace.resolveEntry(at(name)), destination };
    await follow({ kind: 'change', files: [file] }, work);
  }
  function restore(direction, answer, name?: string, hunks?: number[]) {
    const selection = { kind: 'turn', turn: turn.id, path: name && at(name), hunks };
    return restoreFiles(openWindow(conversation.id).session, direction, selection, async (conflict) => {
      turn.conflicts.push(conflict);
      return typeof answer === 'function' ? answer(conflict) : answer;
    });
  }
  const rm = (name) => fs.rmSync(at(name), { recursive: true, force: true });
  const mv = (from, to) => fs.renameSync(at(from), at(to));

  return {
    ...project,
    turn,
    user,
    conversation,
    folder: conversation.folder,
    log,
    change,
    rm,
    mv,
    /** Waits until what was written is old enough for its times to be trusted. */
    async age() {
      write('../clock', '');
      await until('the clock to tick', () => !new Scan().isRecent(readEntry(at('../clock'))));
    },
    text: (name) => fs.readFileSync(at(name), 'utf8'),
    exists: (name) => fs.existsSync(at(name)),
    labels: () => turn.changes.map(({ label }) => label),
    tree: (name = '.') => readTree(at(name)),
    file(name) {
      conversation.refresh();
      return filesOf(session, turn.id).find(({ change }) => change.label === name);
    },
    edit: (name, content) => change('edit', name, () => write(name, content)),
    remove: (name) => change('delete', name, () => rm(name)),
    move: async (from, to) => change('move', from, () => mv(from, to), await workspace.resolveEntry(at(to))),
    async command(work = () => {}, { effects = [], background = false, command = '' } = {}) {
      const folder = await workspace.resolve('.');
      await follow(
        { kind: 'command', command, background, folder, judgement: { effects, programs: [] } },
        work,
      );
    },
    save: (name, content) => saveInEditor(user, at(name), () => write(name, content)),
    undo: (answer: unknown = 'cancel', name?, hunks?) => restore('undo', answer, name, hunks),
    redo: (answer: unknown = 'cancel', name?, hunks?) => restore('redo', answer, name, hunks),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        encoding: 'utf8',
        stdio: 'pipe',
        env: { ...process.env, GIT_CONFIG_GLOBAL: at('../no-config'), GIT_CONFIG_NOSYSTEM: '1' },
      }),
  };
}

export function saveInEditor({ saveListeners }, file: string, write: () => void) {
  for (const listener of saveListeners) listener(file, 'before');
  write();
  for (const listener of saveListeners) listener(file, 'after');
}

/** Everything under a folder but `.git`: modes, bytes and links. */
function readTree(top: string, prefix = ''): Record<string, string> {
  const tree = {};
  for (const name of fs.readdirSync(top).filter((name) => name !== '.git')) {
    const file = path.join(top, name);
    const stats = fs.lstatSync(file);
    const content = stats.isFile() ? fs.readFileSync(file, 'latin1') : '';
    tree[prefix + name] = stats.isSymbolicLink()
      ? `-> ${fs.readlinkSync(file)}`
      : `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) Object.assign(tree, readTree(file, `${prefix}${name}/`));
  }
  return tree;
}
