import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withoutEditorVariables } from '../../../scripts/editor/profile.mjs';
import { choosePort, opensRemoteWindow } from '../../../scripts/start/editors.mjs';
import { configureEndpoint } from '../../../scripts/start/endpoint.mjs';
import { findKeyVariable } from '../../../scripts/start/keys.mjs';
import { parseOptions } from '../../../scripts/start/options.mjs';
import { writeFiles } from '../../support/editor/folders';
import { temporaryFolder } from '../../support/temporary';

const LOCAL = { baseUrl: 'http://local.invalid/v1', model: 'small', contextWindow: 8192 };

function profile(settings = {}) {
  const file = path.join(
    writeFiles(temporaryFolder(), { 'settings.json': JSON.stringify(settings) }),
    'settings.json',
  );
  const read = () => JSON.parse(fs.readFileSync(file, 'utf8'));
  return {
    file,
    read,
    edit: (changes) => fs.writeFileSync(file, JSON.stringify({ ...read(), ...changes })),
    start: (findModel, keyVariable?) => configureEndpoint({ file, findModel, keyVariable }),
  };
}

test('the folder is relative to where npm was called', () => {
  const INIT_CWD = writeFiles(temporaryFolder(), { '我的 项目/a': '' });
  expect(parseOptions(['--no-model', '我的 项目'], { INIT_CWD })).toEqual({
    folder: path.join(INIT_CWD, '我的 项目'),
    noModel: true,
  });
  expect(parseOptions([], { INIT_CWD })).toEqual({ folder: INIT_CWD, noModel: false });
});

test('--no-model also counts when npm has taken it for itself', () => {
  expect(parseOptions([], { npm_config_model: '' }).noModel).toBe(true);
});

test('a missing folder or an unknown flag is refused', () => {
  expect(() => parseOptions(['absent'], { INIT_CWD: temporaryFolder() })).toThrow(/no folder .*absent/);
  expect(() => parseOptions(['--model'], {})).toThrow('Usage');
});

test('a `code` that belongs to a remote window is not used', () => {
  expect(opensRemoteWindow('/home/a/.vscode-server/bin/1/bin/remote-cli/code', {})).toBe(true);
  expect(opensRemoteWindow('/mnt/c/VS Code/bin/code', { WSL_DISTRO_NAME: 'Ubuntu' })).toBe(true);
  expect(opensRemoteWindow('/usr/share/code/bin/code', {})).toBe(false);
});

test('the new editor gets the keys, but no link to the editor that started it', () => {
  const env = {
    DEEPSEEK_API_KEY: 'k',
    VSCODE_IPC_HOOK_CLI: 's',
    ELECTRON_RUN_AS_NODE: '1',
    npm_config_prefix: '/',
  };
  expect(withoutEditorVariables(env)).toEqual({ DEEPSEEK_API_KEY: 'k' });
});

test('the key of any provider counts, unless it is blank', async () => {
  expect(await findKeyVariable({ DEEPSEEK_API_KEY: ' ', MOONSHOT_API_KEY: 'k' })).toBe('MOONSHOT_API_KEY');
  expect(await findKeyVariable({ OTHER: 'k' })).toBeUndefined();
});

test('with no key and no endpoint, the local model is added to the settings', async () => {
  const { start, read } = profile({ 'editor.fontSize': 20 });
  await start(() => LOCAL);
  expect(read()).toEqual({
    'editor.fontSize': 20,
    'bread.baseUrl': LOCAL.baseUrl,
    'bread.model': 'small',
    'bread.contextWindow': 8192,
  });
});

test('a key, or a start with no model, takes the local model out again', async () => {
  for (const keyVariable of ['DEEPSEEK_API_KEY', undefined]) {
    const { start, read } = profile();
    await start(() => LOCAL);
    await start(() => (keyVariable ? LOCAL : undefined), keyVariable);
    expect(read()).toEqual({});
  }
});

test('an endpoint that the user chose stays, without the context window of the local model', async () => {
  const { start, read, edit } = profile();
  await start(() => LOCAL);
  const chosen = { 'bread.baseUrl': 'https://hosted.invalid', 'bread.model': 'large' };
  edit(chosen);

  const findModel = vi.fn();
  await start(findModel);
  expect(read()).toEqual(chosen);
  expect(findModel).not.toHaveBeenCalled();
});

test('a model that the user picked on the running server stays', async () => {
  const running = { baseUrl: LOCAL.baseUrl, model: 'first', offered: ['first', 'second'] };
  const { start, read, edit } = profile();
  await start(() => running);
  edit({ 'bread.model': 'second' });
  await start(() => running);
  expect(read()['bread.model']).toBe('second');
});

test('settings with comments are left as they are', async () => {
  const { start, file } = profile();
  fs.writeFileSync(file, '{ /* mine */ }');
  expect(await start(() => LOCAL)).toContain('not plain JSON');
  expect(fs.readFileSync(file, 'utf8')).toBe('{ /* mine */ }');
});

test('a busy port is named as the reason why saved keys are missing', async () => {
  const busy = net.createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const { port } = busy.address();

  expect(await choosePort(port)).not.toBe(port);
  await once(busy.close(), 'close');
  expect(await choosePort(port)).toBe(port);
  expect(log.mock.calls).toEqual([[expect.stringMatching(`Port ${port} is busy.*API keys by port`)]]);
});
