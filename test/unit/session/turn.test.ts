import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ModelError } from '../../../src/core/agent/model';
import { usageOf } from '../../../src/core/transcript/usage';
import { startConversation } from '../../support/conversation';
import { gate } from '../../support/model-server';
import { call, read, shell } from '../../support/steps';
import { until } from '../../support/until';

const FILES = { 'main.py': 'import os\nprint(1)\nprint(2)\nprint(3)\n', 'README.md': '# Demo\n' };

test('a turn calls tools until the model answers, and the next turn knows of it', async () => {
  const { server, say, sent, results, root } = await startConversation(FILES);
  server.script(
    { reasoning: '先看看', ...call('list_dir') },
    '有两个文件',
    call('read_file', { path: 'main.py', limit: '3' }),
    '好',
  );

  expect(await say('  列出文件 ')).toEqual({
    ending: { status: 'done' },
    reply: '有两个文件',
    recorded: true,
  });
  await say('第一个文件');

  expect(sent().slice(0, 1)).toEqual(['user: 列出文件']);
  expect(results()).toEqual([
    expect.stringContaining('main.py'),
    expect.stringMatching(/print\(2\)(?!.*print\(3\))/s),
  ]);
  expect(server.requests[3].messages[2].reasoning_content).toBe('先看看');
  expect(server.requests[0].messages[0].content).toMatch(/OS: .+\nShell: .+\nWorkspace: /s);
  expect(server.requests[0].messages[0].content).toContain(root);
});

test('the message is on disk before its request leaves, and a call before it runs', async () => {
  const { server, say, logFile, user } = await startConversation();
  const seen = [];
  server.script(() => (seen.push(fs.readFileSync(logFile(), 'utf8')), shell('echo hi')), 'ok');
  user.answer = () => (seen.push(fs.readFileSync(logFile(), 'utf8')), { choice: 'deny' });
  await say('remember me');
  expect(seen).toEqual([expect.stringContaining('remember me'), expect.stringContaining('echo hi')]);
});

test.each([
  ['an unknown tool', call('fly'), /no tool named "fly".*read_file/],
  ['arguments that are not JSON', call('read_file', '{"file_path": main.py}'), /not valid JSON|cut off/],
  ['arguments that are not an object', call('read_file', '[1]'), /must be a JSON object/],
  ['a missing argument', call('read_file'), /file_path.*takes: file_path, offset\?, limit\?/],
  ['a failure of the tool', read('absent.txt'), /^Error: .*absent.txt/],
])('%s goes back to the model as the result', async (_name, step, expected) => {
  const { server, say, results } = await startConversation(FILES);
  server.script(step, 'Sorry');
  expect((await say('Go')).reply).toBe('Sorry');
  expect(results()).toEqual([expect.stringMatching(expected)]);
});

test.each([
  ['encoded twice', JSON.stringify(JSON.stringify({ file_path: 'README.md' }))],
  ['in a code block', '```json\n{"file_path": "README.md"}\n```'],
  ['with nulls and invented keys', '{"filePath": "README.md", "offset": null, "why": "to see"}'],
])('arguments %s are understood', async (_name, args) => {
  const { server, say, results } = await startConversation(FILES);
  server.script(call('read_file', args), 'ok');
  await say('Go');
  expect(results()[0]).toContain('# Demo');
});

test('with no folder open, chat works and the tools say why they cannot', async () => {
  const { server, openWindow, results } = await startConversation();
  server.script(call('list_dir'), shell('echo hi'), 'Open one');
  expect((await openWindow(undefined, []).say('Go')).reply).toBe('Open one');
  expect(results()).toEqual([
    expect.stringMatching(/No folder is open/),
    expect.stringMatching(/No folder is open/),
  ]);
});

test('the context is counted in messages, and in the tokens that the provider reported', async () => {
  const { server, say, conversation } = await startConversation(FILES);
  server.script(
    { ...call('list_dir'), usage: { input: 100, output: 5 } },
    { text: 'ok', usage: { input: 300, cachedInput: 100, output: 7 } },
  );
  await say('Go');
  expect(usageOf(conversation, 1000)).toMatchObject({
    messages: 4,
    tokens: 307,
    estimated: false,
    cacheHitRate: 0.25,
  });
});

describe('pausing', () => {
  test('at the step limit it offers Continue, which adds no message', async () => {
    const { server, say, user, items, session, sent } = await startConversation(FILES);
    user.settings.maxSteps = 2;
    server.script(read('main.py'), read('README.md'), 'Done');

    expect((await say('Go')).ending).toMatchObject({
      status: 'paused',
      message: expect.stringContaining('2 steps'),
    });
    expect(items().at(-1)).toMatchObject({ kind: 'notice', buttons: [{ action: 'continue' }] });
    expect((await session.resume()).reply).toBe('Done');
    expect(sent().at(-1)).toMatch(/^tool: /);
    expect(items().map(({ kind }) => kind)).toEqual(['user', 'call', 'call', 'reply']);
  });

  test('a reply cut by length says so and can be continued', async () => {
    const { server, say, session, sent } = await startConversation();
    server.script({ text: 'One, two', finish: 'length' }, ', three');
    expect((await say('Count')).ending).toMatchObject({
      status: 'paused',
      message: expect.stringContaining('cut off'),
    });
    await session.resume();
    expect(sent()).toEqual([
      'user: Count',
      'assistant: One, two',
      expect.stringMatching(/^user: .*where you left off/s),
    ]);
  });

  test('a call that was cut never runs, though the whole one before it does', async () => {
    const { server, say, session, results, asked } = await startConversation(FILES);
    server.script(
      { calls: [{ name: 'list_dir' }, { name: 'run_shell', args: '{"command": "echo h' }], finish: 'length' },
      'ok',
    );
    await say('Go');
    await session.resume();
    expect(results()).toEqual([expect.stringContaining('main.py'), expect.stringContaining('cut off')]);
    expect(asked).toEqual([]);
  });

  test.each([
    ['one call', [read('main.py')]],
    ['one command', [shell('echo same')]],
    ['two calls in turn', [read('main.py'), read('README.md')]],
  ])('a model that repeats %s with the same result is paused', async (_name, cycle) => {
    const { server, say } = await startConversation(FILES);
    server.respond(() => cycle[server.requests.length % cycle.length]);
    expect((await say('Go')).ending).toMatchObject({
      status: 'paused',
      message: expect.stringContaining('same call'),
    });
    expect(server.requests).toHaveLength(4 * cycle.length);
  });

  test('the same check after each of several different edits is no loop', async () => {
    const { server, say } = await startConversation(FILES);
    for (let n = 0; n < 6; n++)
      server.script(call('write_file', { file_path: `${n}.txt`, content: '' }), read('main.py'));
    server.script('Done');
    expect((await say('Go')).ending.status).toBe('done');
  });

  test('endless text is paused and hung up on, and a long table is not', async () => {
    const { server, say } = await startConversation();
    const table = Array.from({ length: 2000 }, (_, row) => `| ${row} | the same words again |\n`).join('');
    server.script({ text: '我再想一想。', endless: true }, { text: table, chunkSize: 500 });

    expect((await say('Go')).ending).toMatchObject({
      status: 'paused',
      message: expect.stringContaining('same text'),
    });
    await until('the hang-up', () => server.active === 0);
    expect((await say('Table')).reply).toBe(table);
  });
});

describe('a request that fails', () => {
  const refusal = { status: 402, error: 'Insufficient Balance' };

  test('leaves its message on screen and in the next request, so that "try again" means it', async () => {
    const { server, say, items, sent, openWindow, id } = await startConversation();
    server.script('Done', refusal, 'ok');
    await say('First');
    await say('Second');
    expect(items().slice(2)).toMatchObject([
      { text: 'Second' },
      { level: 'error', buttons: expect.arrayContaining([{ action: 'retry', label: 'Retry' }]) },
    ]);

    await openWindow(id).say('try again');
    expect(sent().filter((line) => line.startsWith('user'))).toEqual([
      'user: First',
      'user: Second',
      'user: try again',
    ]);
  });

  test('because of its message withdraws it, so that the conversation can go on', async () => {
    const { server, say, sent, openWindow, id } = await startConversation();
    server.script({ status: 400, error: 'Content Exists Risk' }, 'ok');
    expect((await say('First')).ending).toMatchObject({ status: 'failed', withdrawn: true });

    await openWindow(id).say('Second');
    expect(sent()).toEqual(['user: Second']);
    expect(server.requests[1].messages[0]).toEqual(server.requests[0].messages[0]);
  });

  test('is sent again as it was by Retry, and the error goes', async () => {
    const { server, say, session, items } = await startConversation();
    server.script(refusal, refusal, 'ok');
    await say('First');
    await session.resume();
    await session.resume();
    expect(server.requests[2]).toEqual(server.requests[0]);
    expect(items()).toMatchObject([{ text: 'First' }, { text: 'ok' }]);
  });

  test('after something ran keeps the turn', async () => {
    const { server, say, sent } = await startConversation(FILES);
    server.script(call('list_dir'), refusal, 'ok');
    await say('First');
    await say('Second');
    expect(sent().map((line) => line.split(':')[0])).toEqual([
      'user',
      'assistant',
      'tool',
      'assistant',
      'user',
    ]);
  });

  test('for want of a key offers to set one', async () => {
    const { say, items } = await startConversation();
    await say('Hi', [], { model: () => Promise.reject(new ModelError('key', 'No key.')) });
    expect(items()).toMatchObject([
      { text: 'Hi' },
      { text: 'No key.', buttons: [{ action: 'setApiKey' }, {}, { action: 'retry' }] },
    ]);
  });

  test('by being empty is an error', async () => {
    const { server, say, session } = await startConversation();
    server.respond(() => '');
    const retried = [];
    session.subscribe((event) => event.type === 'retry' && retried.push(event));
    expect((await say('Hi')).ending).toMatchObject({
      status: 'failed',
      message: expect.stringMatching(/empty/),
    });
    expect(server.requests).toHaveLength(retried.length + 1);
  });
});

describe('Stop', () => {
  const twoCalls = (command) => ({ calls: [...shell(command).calls, { name: 'list_dir' }] });
  const activity = (session) => session.turn?.activity;

  test.each([
    ['the wait for the model', () => new Promise(() => {}), ({ server }) => server.active === 1],
    [
      'the wait before a retry',
      { status: 429, error: 'Slow down', headers: { 'retry-after': '100' } },
      ({ session }) => activity(session).kind === 'retrying',
    ],
    ['a streaming reply', { text: 'Hal', hold: true }, ({ session }) => activity(session).text === 'Hal'],
    ['a question', twoCalls('echo ask'), ({ session }) => session.turn.approvals[0]],
    ['a command', twoCalls('echo started; sleep 300'), ({ session }) => [...session.turn.calls][0]?.output],
  ])('ends %s, and the conversation goes on', async (_name, step, reached) => {
    const conversation = await startConversation();
    const { server, say, session, user, sent } = conversation;
    user.answer = ({ action }) => (action.command === 'echo ask' ? undefined : { choice: 'allow' });
    server.script(step, 'Again');

    const turn = say('First');
    await until('the state', () => reached(conversation));
    await session.stop();
    expect((await turn).ending).toEqual({ status: 'stopped' });

    expect((await say('Second')).reply).toBe('Again');
    expect([sent()[0], sent().at(-1)]).toEqual(['user: First', 'user: Second']);
    expect(server.rejected).toEqual([]);
  });

  test('keeps the text that had come', async () => {
    const { server, say, session, items } = await startConversation();
    server.script({ text: 'Half an answer', hold: true });
    const turn = say('Go');
    await until('the text', () => activity(session).text === 'Half an answer');
    await session.stop();
    expect((await turn).reply).toBe('Half an answer');
    expect(items()[1]).toMatchObject({ text: 'Half an answer', streaming: false });
  });

  test('makes a later Run run nothing', async () => {
    const { server, say, session, user, asked, at, items } = await startConversation();
    user.answer = () => undefined;
    server.script(twoCalls('echo x > ran.txt'));
    const turn = say('Go');
    await until('the question', () => asked[0]);
    void session.stop();
    asked[0].answer({ choice: 'allow' });
    await turn;
    expect(fs.existsSync(at('ran.txt'))).toBe(false);
    expect(items().filter(({ kind }) => kind === 'call')).toMatchObject([
      { status: 'stopped' },
      { status: 'stopped' },
    ]);
  });
});

describe('a message typed during a turn', () => {
  async function held(step) {
    const conversation = await startConversation(FILES);
    const { opened, open } = gate();
    conversation.server.script({ ...step, hold: opened });
    const first = conversation.say('First');
    await until('the request', () => conversation.server.active);
    return { ...conversation, open, first };
  }

  test('reaches the model at its next step', async () => {
    const { server, say, open, first, sent } = await held(call('list_dir'));
    server.script('Both');
    const second = say('Second');
    open();
    expect([(await first).reply, (await second).reply]).toEqual(['Both', 'Both']);
    expect(sent().slice(-2)).toEqual([expect.stringMatching(/^tool: /), 'user: Second']);
  });

  test('starts the next turn if there is no next step', async () => {
    const { server, say, open, first } = await held({ text: 'One' });
    server.script('Two');
    const second = say('Second');
    open();
    expect([(await first).reply, (await second).reply]).toEqual(['One', 'Two']);
  });

  test('can be taken back, and comes back after Stop', async () => {
    const { server, say, session } = await held({ text: 'One' });
    const [second, third] = [say('Second'), say('Third')];
    session.takeBack(session.queue[0].id);
    expect((await second).recorded).toBe(false);
    await session.stop();
    expect((await third).recorded).toBe(false);
    expect(server.requests).toHaveLength(1);
  });
});
