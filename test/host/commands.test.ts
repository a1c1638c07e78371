// The commands that key bindings and other extensions rely on.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { useFiles, useModel, useSetting } from '../support/host/fixtures';
import { test } from '../support/host/runner';
import { textOf } from '../support/model-rules';
import { call, edit, shell } from '../support/steps';
import { until } from '../support/until';

const run = (name: string, ...args: unknown[]) => vscode.commands.executeCommand(`bread.${name}`, ...args);

async function useConversation() {
  await run('newConversation');
  return useModel();
}

test('bread.ask resolves with the last reply or the error, and bread.newConversation starts afresh', async () => {
  const model = await useConversation();
  const said = () => model.requests.at(-1).messages.slice(1).map(textOf);
  model.script('One.', 'Two.', { status: 402, error: 'Insufficient Balance' });

  assert.deepEqual(await run('ask', 'a'), { status: 'done', text: 'One.' });
  assert.deepEqual(await run('ask', 'b'), { status: 'done', text: 'Two.' });
  assert.deepEqual(said(), ['a', 'One.', 'b']);

  await run('newConversation');
  const { status, text } = await run('ask', 'c');
  assert.deepEqual([status, said()], ['failed', ['c']]);
  assert.match(text, /no credit left/);
});

test('bread.ask refuses what is no message, and sends nothing', async () => {
  const model = await useConversation();
  for (const prompt of ['  ', 7, {}]) assert.equal((await run('ask', prompt)).status, 'failed');
  assert.deepEqual(model.requests, []);
});

test('bread.stop ends the turn, and the conversation goes on', async () => {
  const model = await useConversation();
  model.script({ hold: true }, 'Back.');
  const asked = run('ask', 'a');
  await until('the request', () => model.active);
  await run('stop');
  assert.deepEqual(await asked, { status: 'stopped', text: '' });
  assert.deepEqual(await run('ask', 'b'), { status: 'done', text: 'Back.' });
});

test('bread.maxSteps pauses the turn', async () => {
  const model = await useConversation();
  await useSetting('bread.maxSteps', 2);
  model.respond(() => call('list_dir'));
  const { status, text } = await run('ask', 'a');
  assert.deepEqual([status, model.requests.length], ['stopped', 2]);
  assert.match(text, /Paused after 2 steps/);
});

test("bread.undo puts back a turn's automatic edit and its allowed command", async () => {
  const workspace = useFiles({ 'a.txt': 'old\r\n' });
  const model = await useConversation();
  await useSetting('bread.edits', 'auto');
  await useSetting('bread.shell.allowed', ['mkdir']);
  model.script(edit('a.txt', 'old', 'new'), shell('mkdir made'), 'Done.');
  const state = () => [fs.readdirSync(workspace), fs.readFileSync(path.join(workspace, 'a.txt'), 'utf8')];

  await run('ask', 'Change it.');
  assert.deepEqual(state(), [['a.txt', 'made'], 'new\r\n']);
  await run('undo');
  assert.deepEqual(state(), [['a.txt'], 'old\r\n']);
});

test('every command of the manifest is registered, and no setting that guards anything is open to a repository', async () => {
  const { commands, configuration } =
    vscode.extensions.getExtension('bread-agent.bread-agent').packageJSON.contributes;
  const registered = await vscode.commands.getCommands();
  assert.deepEqual(
    commands.filter(({ command }) => !registered.includes(command)),
    [],
  );

  const open = Object.keys(configuration.properties).filter(
    (name) => configuration.properties[name].scope !== 'machine',
  );
  assert.deepEqual(open, ['bread.contextWindow', 'bread.maxSteps', 'bread.shell.timeoutSeconds']);
});
