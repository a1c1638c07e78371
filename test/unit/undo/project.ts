import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'valibot';
import { fileChangeSchema } from '../../../src/core/conversation/file-change';
import { readEntry } from '../../../src/core/undo/disk-entry';
import { Scan } from '../../../src/core/undo/scan';
import { Snapshots } from '../../../src/core/undo/snapshots';
import { CommandTracker } from '../../../src/core/undo/track-command';
import { ripgrep } from '../../support/programs';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

export const windows = process.platform === 'win32';

/** A real workspace with one turn under way. Each restore uses new Snapshots, as after a reload. */
export async function createProject(files = {}, { roots = ['.'], ...overrides } = {}) {
  const project = createWorkspace(files, roots);
  const { workspace, editor, at, write, root } = project;
  const folder = at('../undo');
  const listeners = new Set<(path: string) => void>();
  const options = {
    workspace,
    editor,
    commands: new CommandTracker({ workspace, ripgrep: await ripgrep(), ...overrides }),
    followCommands: () => true,
    watchSaves: (listener) => (listeners.add(listener), { dispose: () => listeners.delete(listener) }),
    ...overrides,
  };
  const snapshots = new Snapshots(folder, options);
  const turn = { changes: [], untracked: [], conflicts: [] };

  const track = async (action, change) => {
    const report = ({ changes, untracked }) => {
      turn.changes.push(...changes.map((one) => parse(fileChangeSchema, JSON.parse(JSON.stringify(one)))));
      turn.untracked.push(...untracked);
    };
    const following = await snapshots.follow(action, turn.changes);
    try {
      return await change();
    } finally {
      report(await following.finish());
    }
  };
  const change = async (kind, name, work) =>
    track(
      { kind: 'change', files: [{ change: kind, target: await workspace.resolveEntry(at(name)) }] },
      work,
    );
  const restore = (direction, answer, changes) =>
    new Snapshots(folder, options).restore(changes, direction, async (conflict) => {
      turn.conflicts.push(conflict);
      return typeof answer === 'function' ? answer(conflict) : answer;
    });
  const rm = (name) => fs.rmSync(at(name), { recursive: true, force: true });

  return {
    ...project,
    turn,
    folder,
    snapshots,
    warmUp: () => options.commands.warmUp(),
    /** Waits until what was written is old enough for its times to be trusted. */
    async age() {
      write('../clock', '');
      await until('the clock to tick', () => !new Scan().isRecent(readEntry(at('../clock'))));
    },
    change,
    rm,
    text: (name) => fs.readFileSync(at(name), 'utf8'),
    exists: (name) => fs.existsSync(at(name)),
    labels: () => turn.changes.map(({ label }) => label),
    tree: (name = '.') => readTree(at(name)),
    edit: (name, content) => change('edit', name, () => write(name, content)),
    remove: (name) => change('delete', name, () => rm(name)),
    command: async (work, { effects = [], background = false } = {}) =>
      track(
        {
          kind: 'command',
          background,
          folder: await workspace.resolve('.'),
          judgement: { effects, programs: [] },
        },
        work,
      ),
    save: (name, content) => (write(name, content), listeners.forEach((listener) => listener(at(name)))),
    undo: (answer: unknown = 'cancel', changes = turn.changes) => restore('undo', answer, changes),
    redo: (answer: unknown = 'cancel') => restore('redo', answer, turn.changes),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        encoding: 'utf8',
        stdio: 'pipe',
        env: { ...process.env, GIT_CONFIG_GLOBAL: at('../no-config'), GIT_CONFIG_NOSYSTEM: '1' },
      }),
  };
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
