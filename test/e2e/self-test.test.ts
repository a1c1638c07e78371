import path from 'node:path';
import { expect, test } from 'vitest';
import { pathWithBubblewrap } from '../../scripts/lib/bubblewrap.mjs';
import { shareEditor } from '../support/editor/share-editor';

// Without VSCODE_CLI, a login shell would reset PATH.
const editor = shareEditor({ env: { PATH: await pathWithBubblewrap(), VSCODE_CLI: '1' } });

async function copiedReport() {
  await editor.notifications.getByRole('button', { name: 'Copy Report' }).click();
  const read = () => editor.page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(read).toContain('# Bread Agent Self-Test');
  const report = await read();
  await editor.page.evaluate(() => navigator.clipboard.writeText(''));
  return report;
}

test('the Self-Test says what it will do, does it only when told to, and passes here', async () => {
  await editor.runCommand('Bread Agent: Self-Test');
  expect((await editor.modal()).detail).toMatch(/fixed commands.*one small request/);
  await editor.clickModal('Cancel');

  editor.model.script('OK');
  await editor.runCommand('Bread Agent: Self-Test');
  await editor.clickModal('Run');

  expect(await copiedReport()).toContain('8 passed, 0 failed, 0 skipped.');
  expect(editor.model.requests).toHaveLength(1);
  await editor.page.locator('.view-line', { hasText: /8\spassed/ }).waitFor();
});

test('a fault is in the report, and the folder that it names is not', async () => {
  editor.model.script({ status: 400, error: `Cannot load ${editor.profile}/model.gguf` });
  await editor.runCommand('Bread Agent: Self-Test');
  await editor.clickModal('Run');

  const report = await copiedReport();
  expect(report).toMatch(/\*\*Failed\*\* Model[^]*Cannot load …\/model\.gguf/);
  expect(report).not.toContain(path.basename(editor.profile));
});
