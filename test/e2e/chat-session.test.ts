// Recent versions of Chat have several kinds of session, and call a participant only in a local one.
import { describe, test } from 'vitest';
import { minorVersion, shareEditor } from '../support/editor/share-editor';

describe.runIf((await minorVersion()) >= 139)('from VS Code 1.139', () => {
  const editor = shareEditor({ settings: { 'chat.defaultToCopilotHarness': true } });

  test("Open in Chat leaves Copilot's kind of session, and @bread answers", async () => {
    const input = editor.page.locator('.interactive-input-part');
    await editor.runCommand('Chat: Open Chat');
    await input.getByText('Copilot', { exact: true }).waitFor();

    editor.model.script('Hello.');
    await editor.runCommand('Bread Agent: Open in Chat');
    await input.locator('.monaco-editor.focused', { hasText: '@bread' }).waitFor();
    await editor.sendChat('@bread Hi');
    await editor.page.locator('.interactive-response', { hasText: 'Hello.' }).waitFor();
  });
});
