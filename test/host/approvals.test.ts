import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { useSetting } from '../support/host/fixtures';
import { test } from '../support/host/runner';

const check = async (...args: unknown[]) => vscode.commands.executeCommand('bread.checkCommand', ...args);

test('bread.checkCommand resolves with the verdict, the programs, the effects and the sandbox, and no more', async () => {
  assert.deepEqual(await check('sudo rm a', 'bash'), {
    verdict: 'block',
    programs: ['sudo', 'rm'],
    effects: ['deletes', 'admin'],
    sandboxed: false,
  });
  assert.deepEqual(await check('echo a >b', 'powershell'), {
    verdict: 'ask',
    programs: ['echo'],
    effects: ['writes'],
    sandboxed: false,
  });
});

test('bread.checkCommand follows the settings, and a list that is mistyped unblocks nothing', async () => {
  await useSetting('bread.shell.allowed', ['npm test', 7]);
  await useSetting('bread.shell.blocked', 'curl');
  assert.equal((await check('npm test')).verdict, 'allow');
  assert.equal((await check('rm a')).verdict, 'block');
});

test('bread.checkCommand says which argument is wrong', async () => {
  await assert.rejects(check(7), /first argument/);
  await assert.rejects(check('ls', 'fish'), /"bash" or "powershell"/);
});
