import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { test } from '../support/host/runner';

test('the extension is inactive at start-up, and activates on bread.open', async () => {
  const extension = vscode.extensions.getExtension('bread-agent.bread-agent');
  assert.ok(extension, 'It is not installed.');
  assert.equal(extension.isActive, false);
  assert.ok(!extension.packageJSON.activationEvents.some((event) => /^(\*|onStartupFinished)$/.test(event)));

  await vscode.commands.executeCommand('bread.open');

  assert.equal(extension.isActive, true);
});
