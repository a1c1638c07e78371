// npm start, as a user runs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { codeServer } from '../../scripts/lib/programs.mjs';
import { root } from '../../scripts/lib/project.mjs';
import { killTree } from '../../scripts/lib/servers.mjs';
import { launchBrowser } from '../support/editor/browser';
import { writeFiles } from '../support/editor/folders';
import { openWindow } from '../support/editor/window';
import { startModelServer } from '../support/model-server';
import { temporaryFolder } from '../support/temporary';
import { until } from '../support/until';

async function start(args, env) {
  const model = await startModelServer({ models: ['qwen-test'] });
  onTestFinished(model.close);

  const profiles = temporaryFolder();
  const own = { HOME: temporaryFolder(), BREAD_PROFILES: profiles, BREAD_LOCAL_SERVERS: `${model.url}/v1` };
  const child = spawn(process.execPath, ['scripts/start.mjs', ...args], {
    cwd: root,
    env: { PATH: process.env.PATH, HF_ENDPOINT: model.url, ...own, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => killTree(child));

  let output = '';
  child.stdout.on('data', (text) => (output += text));
  return { child, model, profiles, output: () => output };
}

test('without VS Code it serves a locked editor whose panel is open and answers from a running model', async () => {
  const { child, model, output } = await start([], { BREAD_CODE_SERVER: await codeServer() });
  const [, link, address] = await until(
    'the link',
    () => /Open (http\S+).* to (http\S+)/s.exec(output()),
    120_000,
  );

  expect(new URL(address).hostname).toBe('127.0.0.1');
  expect((await fetch(address)).url).toContain('/login');
  expect((await fetch(new URL('/guess', link))).status).toBe(404);

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const window = await openWindow(await browser.newContext(), link);
  const panel = await window.panel();
  model.script('Fresh from the oven.');
  await panel.send('Hello');
  await panel.answered('Fresh from the oven.');

  child.kill('SIGTERM');
  await once(child, 'exit');
  await until('the editor to stop', () => fetch(address).then(() => false, Boolean));
});

test('with `code` on PATH it installs into a profile of its own, and opens the folder', async () => {
  const bin = writeFiles(temporaryFolder(), {
    code: '#!/bin/sh\nprintf "%s|" "$@" >> "$0.log"\necho >> "$0.log"\n',
  });
  fs.chmodSync(path.join(bin, 'code'), 0o755);
  const folder = writeFiles(path.join(temporaryFolder(), '我的 项目'), {});

  const { child, model, profiles } = await start([folder, '--no-model'], {
    PATH: `${bin}:${process.env.PATH}`,
  });
  expect(await once(child, 'exit')).toEqual([0, null]);

  const [install, open] = fs.readFileSync(path.join(bin, 'code.log'), 'utf8').split('\n');
  const profile = `--user-data-dir|${profiles}/desktop/data|--extensions-dir|${profiles}/desktop/extensions|`;
  expect(install).toContain(`${profile}--install-extension|${root}/bread-agent-`);
  expect(open).toBe(`${profile}--new-window|${folder}|`);
  expect(model.received).toEqual([]);
});
