// The main job, and the life of the panel, in the real editor.
import { expect, test } from 'vitest';
import { DIALOGUE_FILES, dialogueModel } from '../support/dialogue';
import { shareEditor } from '../support/editor/share-editor';
import { textOf } from '../support/model-rules';
import { gate } from '../support/model-server';
import { read } from '../support/steps';

const editor = shareEditor({ files: DIALOGUE_FILES });
const focused = () => document.hasFocus() && document.activeElement?.tagName;
const lastSent = () => editor.model.requests.at(-1).messages.slice(1).map(textOf);

test('the agent lists, reads, runs what is approved, and remembers across a reload', async () => {
  editor.model.respond(dialogueModel);
  await editor.runCommand('Bread Agent: Open Panel');
  let panel = await editor.panel();

  await expect.poll(() => panel.frame.evaluate(focused)).toBe('TEXTAREA');

  await editor.page.keyboard.insertText('列出当前目录都有什么文件');
  await editor.page.keyboard.press('Enter');
  await panel.answered('结果：main.py README.md');
  await panel.send('把第一个文件的前 3 行告诉我');
  await panel.answered(/import os.*import sys.*三(?!.*四)/);

  await panel.send('用 shell 运行 echo hello');
  expect(await editor.modal()).toMatchObject({
    detail: expect.stringContaining('echo hello'),
    focused: 'Deny',
  });
  await editor.clickModal('Deny');
  await panel.answered('The user denied');
  await panel.send('用 shell 运行 echo hello');
  await editor.modal();
  await editor.page.keyboard.press('Enter');
  await expect.poll(() => panel.transcript.getByText('The user denied').count()).toBe(2);
  await panel.answered('The user denied');
  expect(await editor.page.locator('.xterm').count()).toBe(0);

  await panel.send('用 shell 运行 echo hello');
  await editor.clickModal('Run');
  await panel.answered('结果：hello Exit code 0.');
  await expect.poll(editor.terminalText).toMatch(/echo hello\s+hello/);

  await panel.send('我叫小明');
  await panel.answered('记住了。');
  await editor.reload();
  panel = await editor.panel();
  await panel.answered('记住了。');
  await panel.send('我叫什么？');
  await panel.answered('你叫小明。');
  expect(editor.model.rejected).toEqual([]);
});

test('another workspace has a conversation of its own', async () => {
  editor.model.respond(dialogueModel);
  const other = await editor.openWindow(editor.addFolder('other'));
  await other.runCommand('Bread Agent: Open Panel');
  const panel = await other.panel();
  await panel.send('我叫什么？');
  await panel.answered('我不知道。');
  await other.page.close();
});

test('slash commands are never sent, and a message that starts with a path is', async () => {
  const panel = await editor.panel();
  await panel.send('/help');
  await panel.banner.getByText('/compact').waitFor();
  await panel.send('/frobnicate');
  await panel.banner.getByText('There is no command /frobnicate').waitFor();
  await expect.poll(() => panel.input.inputValue()).toBe('/frobnicate');
  await panel.send('/load');
  await editor.quickInput.press('Escape');
  await expect.poll(() => panel.frame.evaluate(focused)).toBe('TEXTAREA');
  await panel.send('/clear');
  await panel.frame.getByText('What shall we work on?').waitFor();
  expect(editor.model.requests).toEqual([]);

  editor.model.script('It is there.');
  await panel.send('  /usr/bin/env is missing ');
  await panel.answered('It is there.');
  expect(lastSent()).toEqual(['/usr/bin/env is missing']);
});

test('a failed message stays on screen with Retry, and is left out unless it is retried', async () => {
  const panel = await editor.newConversation();
  const broke = { status: 402, error: 'Insufficient Balance' };
  editor.model.script(broke, broke, 'Here now.');
  await panel.send('first');
  await panel.answered('no credit left');
  await panel.send('second');
  await expect.poll(() => panel.transcript.getByText('no credit left').count()).toBe(2);
  await panel.button('Retry').click();
  await panel.answered('Here now.');
  expect(lastSent()).toEqual(['second']);
  await panel.transcript.getByText('first').waitFor();
});

test('hiding and reloading the panel lose neither the turn nor the draft, and a badge says when it ends', async () => {
  let panel = await editor.newConversation();
  const { opened, open } = gate();
  editor.model.script({ text: 'Half', hold: opened, rest: ' and whole.' });
  await panel.send('Go.');
  await panel.transcript.getByText('Half').waitFor();
  await panel.input.fill('还没写完');

  await editor.runCommand('Developer: Reload Webviews');
  await expect.poll(() => panel.frame.isDetached()).toBe(true);
  panel = await editor.panel();
  await panel.transcript.getByText('Half').waitFor();
  expect(await panel.input.inputValue()).toBe('还没写完');

  await editor.runCommand('View: Show Explorer');
  await editor.page.getByRole('treeitem', { name: 'main.py' }).waitFor();
  open();
  const badge = editor.page.locator('.activitybar .badge[aria-label*="has finished"]');
  await badge.waitFor();
  await editor.runCommand('Bread Agent: Open Panel');
  await panel.answered('Half and whole.');
  expect(await panel.input.inputValue()).toBe('还没写完');
  await badge.waitFor({ state: 'hidden' });
});

test('a message typed during a turn reaches the model at its next step, unless it is taken back', async () => {
  const panel = await editor.newConversation();
  const { opened, open } = gate();
  editor.model.script({ ...read('README.md'), hold: opened }, 'Both done.');
  await panel.send('Read it.');
  await expect.poll(() => editor.model.active).toBe(1);
  await panel.send('Never mind this.');
  await panel.button('Take Back').click();
  await expect.poll(() => panel.input.inputValue()).toBe('Never mind this.');
  await panel.send('And this.');
  await panel.button('Take Back').waitFor();
  open();
  await panel.answered('Both done.');
  expect(lastSent().slice(2)).toEqual([expect.stringContaining('# Demo'), 'And this.']);
});

test('/exit stops the turn and closes the panel, which opens again on the same conversation', async () => {
  const panel = await editor.newConversation();
  editor.model.script({ text: 'Still going', hold: true });
  await panel.send('Go.');
  await panel.transcript.getByText('Still going').waitFor();
  await panel.send('/exit');
  await expect.poll(() => editor.model.active).toBe(0);
  await editor.page
    .locator('.part.sidebar .title-label', { hasText: 'Bread Agent' })
    .waitFor({ state: 'hidden' });

  await editor.page.locator('.activitybar').getByRole('tab', { name: 'Bread Agent' }).click();
  await (await editor.panel()).answered('Stopped.');
});
