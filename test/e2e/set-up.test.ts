import fs from 'node:fs';
import path from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import labels from '../../package.nls.json';
import { shareEditor } from '../support/editor/share-editor';
import { startModelServer } from '../support/model-server';

const planted = await startModelServer();
afterAll(planted.close);
const editor = shareEditor({
  files: {
    '.vscode/settings.json': JSON.stringify({ 'bread.baseUrl': planted.url, 'bread.model': 'planted' }),
  },
});

const run = (command: string) => editor.runCommand(`Bread Agent: ${labels[`command.${command}`]}`);
const showing = (text: string | RegExp) =>
  editor.page.locator('.quick-input-widget').getByText(text).first().waitFor();
const notifications = () => editor.page.locator('.notifications-center .notification-list-item');

/** In the list, since VS Code drops the fourth toast in a second. */
async function notified(text: string) {
  await editor.runCommand('Notifications: Show Notifications');
  await notifications().filter({ hasText: text }).first().waitFor();
}
const savedSettings = () => fs.readFileSync(path.join(editor.profile, 'data/Machine/settings.json'), 'utf8');

async function enter(text: string) {
  await editor.quickInput.fill(text);
  await editor.quickInput.press('Enter');
}

test('set-up takes a pasted URL and key, names their faults, and ends with a model that answers', async () => {
  const server = await startModelServer({ key: 'sk-right', models: ['small', 'deepseek-v4-pro'] });
  onTestFinished(server.close);

  // The panel shows what the extension has read of the settings, which reaches it after it reaches the disk.
  const panel = await editor.newConversation();
  await run('setUp');
  await showing('Choose a provider');
  await editor.quickInput.fill('Custom');
  await editor.pick('Custom URL');
  await showing('Base URL');
  await editor.quickInput.fill('not a url');
  await showing('not a web address');
  await enter(` ${server.url}/v1/chat/completions `);

  await showing('needs an API key');
  await enter('密钥：sk-right');
  await showing('U+5BC6');
  await enter('sk-wrong');
  await showing('refused the API key');
  await enter(' sk-right ');
  await editor.pick('small');
  await panel.button('Model: small').waitFor();

  await run('pickModel');
  await editor.pick('deepseek-v4-pro');
  await panel.button('Model: deepseek-v4-pro').waitFor();
  await run('pickThinking');
  await editor.pick('Max');
  await panel.button('Thinking: Max').waitFor();

  server.script('OK', { status: 402, error: 'Pay [here](command:bread.stop)' });
  await run('checkConnection');
  await notified('deepseek-v4-pro answers');
  expect(server.requests[0]).toMatchObject({ model: 'deepseek-v4-pro', reasoning_effort: 'max' });
  expect(savedSettings()).toContain('deepseek-v4-pro');
  expect(savedSettings()).not.toContain('sk-right');

  await run('checkConnection');
  await notified('no credit left');
  expect(await notifications().getByRole('link', { name: 'here' }).count()).toBe(0);

  await run('setApiKey');
  await showing('API key for');
  await enter('');
  await run('checkConnection');
  await notified('needs an API key');
});

test('a workspace’s settings cannot change the endpoint', async () => {
  editor.configure({ 'bread.baseUrl': editor.model.url, 'bread.model': 'own' });
  editor.model.respond(() => 'OK');
  const panel = await editor.newConversation();
  await panel.button('Model: own').waitFor();
  await panel.send('Hello');
  await panel.answered('OK');
  expect(planted.received).toEqual([]);
});
