import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { findRipgrep } from '../../src/core/files/ripgrep';
import { Workspace } from '../../src/core/files/workspace';
import { Snapshots } from '../../src/core/undo/snapshots';
import { CommandTracker } from '../../src/core/undo/track-command';
import { showChange } from '../../src/host/changes/change-views';
import { watchSaves } from '../../src/host/changes/watch-saves';
import { VsCodeEditor } from '../../src/host/editor/vscode-editor';
import { ReadOnlyDocuments } from '../../src/host/read-only-documents';
import { useFiles } from '../support/host/fixtures';
import { onTestFinished, test } from '../support/host/runner';
import { temporaryFolder } from '../support/temporary';
import { until } from '../support/until';

function project(files: Parameters<typeof useFiles>[0]) {
  const root = useFiles(files);
  const editor = new VsCodeEditor();
  onTestFinished(() => editor.dispose());
  const workspace = new Workspace(() => [{ name: 'project', path: root }]);
  const ripgrep = findRipgrep(vscode.env.appRoot);
  const snapshots = new Snapshots(temporaryFolder(), {
    workspace,
    editor,
    commands: new CommandTracker({ workspace, ripgrep }),
    watchSaves,
    followCommands: () => true,
  });
  const changes = [];
  const at = (name: string) => path.join(root, name);
  const track = async (action, work) => {
    const following = await snapshots.follow(action);
    await work();
    changes.push(...(await following.finish()).changes);
  };

  return {
    at,
    editor,
    snapshots,
    changes,
    command: async (work) =>
      track({ kind: 'command', folder: await workspace.resolve('.'), judgement: { effects: [] } }, work),
    edit: async (name, work) =>
      track({ kind: 'change', files: [{ change: 'edit', target: await workspace.resolve(name) }] }, work),
    undo: () => snapshots.restore(changes, 'undo', async () => 'cancel'),
    async type(name: string, text: string) {
      const view = await vscode.window.showTextDocument(vscode.Uri.file(at(name)));
      await view.edit((typing) => typing.insert(new vscode.Position(0, 0), text));
      return view.document;
    },
  };
}

test('Undo leaves a file that was saved in the editor during a command', async () => {
  const { at, command, type, undo } = project({ 'mine.txt': 'old', 'theirs.txt': 'old' });
  await command(async () => {
    fs.writeFileSync(at('theirs.txt'), 'new');
    await (await type('mine.txt', 'typed ')).save();
  });

  await undo();
  assert.equal(fs.readFileSync(at('theirs.txt'), 'utf8'), 'old');
  assert.equal(fs.readFileSync(at('mine.txt'), 'utf8'), 'typed old');
});

test('Undo takes an edit out of an unsaved buffer and keeps the typing', async () => {
  const { at, edit, editor, type, undo } = project({ 'a.txt': 'one\r\n' });
  const document = await type('a.txt', 'typed ');
  await edit('a.txt', () => editor.editUnsaved(at('a.txt'), 'typed one\r\nagent\r\n'));

  assert.equal((await undo()).restored.length, 1);
  assert.deepEqual([document.getText(), document.isDirty], ['typed one\r\n', true]);
});

test("a change opens in the diff editor under the file's real name", async () => {
  const name = '我的 项目/大纲 v2.md';
  const { at, changes, edit, snapshots } = project({ [name]: '旧' });
  const documents = new ReadOnlyDocuments();
  onTestFinished(() => documents.dispose());
  await edit(name, () => fs.promises.writeFile(at(name), '新'));

  await showChange(documents, snapshots, changes[0]);
  const tab = await until('the diff', () => vscode.window.tabGroups.activeTabGroup.activeTab);
  const { original, modified } = tab.input as vscode.TabInputTextDiff;
  const sides = await Promise.all([original, modified].map((uri) => vscode.workspace.openTextDocument(uri)));
  assert.equal(tab.label, '大纲 v2.md (Before ↔ After)');
  assert.deepEqual(
    sides.map((side) => side.getText()),
    ['旧', '新'],
  );
});
