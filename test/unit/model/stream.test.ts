import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Assembly } from '../../../src/core/model/assembly';
import { EventStream } from '../../../src/core/model/event-stream';
import { gate } from '../../support/model-server';
import { until } from '../../support/until';
import { ask, chunk, connect, errorOf, firstRetry, packets, providerAt, sse, user } from './endpoint';

const fragment = (call: object, name?: string, args?: unknown) =>
  chunk({ tool_calls: [{ ...call, function: { name, arguments: args } }] });

function assemble(chunks: object[]) {
  const assembly = new Assembly(() => {});
  for (const each of chunks) assembly.add({ ...each });
  const calls = assembly.end();
  return { ...assembly, calls };
}

test('text and reasoning are shown as they come, before the reply ends', async () => {
  const { server, model } = await connect();
  const { opened, open } = gate();
  server.script({
    reasoning: 'Hm.',
    text: '你',
    hold: opened,
    rest: '好',
    calls: [{ name: 'read_file', args: { a: 1 } }],
  });

  const events = [];
  const reply = ask(model, undefined, events);
  await until('the first text', () => events.length === 2);
  expect(events).toEqual([
    { type: 'reasoning', text: 'Hm.' },
    { type: 'text', text: '你' },
  ]);
  open();
  expect(await reply).toMatchObject({
    text: '你好',
    reasoning: 'Hm.',
    finish: 'complete',
    calls: [{ name: 'read_file', arguments: '{"a":1}' }],
  });
});

test('events read the same with any line end and any split', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const texts = fc.array(fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(texts, fc.constantFrom('\n', '\r\n', '\r'), sizes, (some, end, split) => {
      const body = `\uFEFF${some.map((text) => `: ping\n\ndata:\n\nid: 1\ndata:[\ndata: ${JSON.stringify(text)}]`).join('\n\n')}`;
      const stream = new EventStream();
      const events = packets(Buffer.from(body.replaceAll('\n', end)), split).flatMap((part) =>
        stream.push(part),
      );
      expect([...events, ...stream.end()].map(({ data }) => JSON.parse(data)[0])).toEqual(some);
    }),
    { seed: 2 },
  );
});

test('chunks of any shape give a well-typed reply', () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const fields = (...names: string[]) => fc.dictionary(fc.constantFrom(...names), any);
  const calls = fc.record({
    tool_calls: fc.array(fc.record({ id: any, index: any, function: fields('name', 'arguments') })),
  });
  const delta = fc.oneof(
    any,
    calls,
    fields('content', 'reasoning', 'reasoning_details', 'tool_calls', 'refusal'),
  );
  const chunks = fc.array(
    fc.oneof(fields('choices', 'usage'), fc.record({ choices: fc.array(fc.record({ delta })) })),
  );
  fc.assert(
    fc.property(chunks, (some) => {
      const reply = assemble(some);
      const texts = [
        reply.text,
        reply.reasoning,
        ...reply.calls.flatMap((call) => [call.id, call.name, call.arguments]),
      ];
      expect(texts.every((text) => typeof text === 'string')).toBe(true);
    }),
    { seed: 3, numRuns: 30 },
  );
});

test.each([
  ['\n<think>a < b</think>\n\nAnswer', 'a < b', 'Answer'],
  ['<think>never closed </thi', 'never closed </thi', ''],
  ['Write <think>x</think> there', '', 'Write <think>x</think> there'],
  ['<think></think>Use </think>.', '', 'Use </think>.'],
  ['  <thinker>', '', '  <thinker>'],
  ['<thi', '', '<thi'],
])('think tags in %j read the same however they are split', (content, reasoning, text) => {
  for (let size = 1; size <= content.length; size++) {
    const pieces = content.match(new RegExp(`.{1,${size}}`, 'gs'))!;
    expect(assemble(pieces.map((piece) => chunk({ content: piece })))).toMatchObject({ reasoning, text });
  }
});

test.each([
  [
    'interleaved by index',
    [
      fragment({ index: 0, id: 'x' }, 'a', '{"n"'),
      fragment({ index: 1, id: 'y' }, 'b', '{"n":2}'),
      fragment({ index: 0, id: '' }, '', ':1}'),
    ],
  ],
  [
    'all at index 0',
    [fragment({ index: 0, id: 'x' }, 'a', '{"n":1}'), fragment({ index: 0, id: 'y' }, 'b', '{"n":2}')],
  ],
  [
    'with one id for both',
    [fragment({ index: 0, id: 'x' }, 'a', '{"n":1}'), fragment({ index: 1, id: 'x' }, 'b', '{"n":2}')],
  ],
  [
    'with no id or index',
    [fragment({}, 'a', '{"n":'), fragment({}, undefined, '1}'), fragment({}, 'b', '{"n":2}')],
  ],
  [
    'with the name repeated',
    [
      fragment({ id: 'x' }, 'a', '{"n":'),
      fragment({ id: 'x' }, 'a', '1}'),
      fragment({ id: 'y' }, 'b', '{"n":2}'),
    ],
  ],
  [
    'with objects for arguments',
    [fragment({ id: 'x' }, 'a', { n: 1 }), fragment({ id: 'y' }, 'b', { n: 2 })],
  ],
])('two calls are told apart when they come %s', (_how, chunks) => {
  const id = expect.stringMatching(/./);
  expect(assemble(chunks).calls).toEqual([
    { id, name: 'a', arguments: '{"n":1}' },
    { id, name: 'b', arguments: '{"n":2}' },
  ]);
});

test('sloppy arguments are kept as they were written, and none mean an empty object', async () => {
  const { server, model } = await connect();
  server.script({
    calls: [
      { name: 'a', args: "{path: 'x',}" },
      { name: 'b', args: '' },
    ],
  });
  expect((await ask(model)).calls).toEqual([
    { id: 'call_1', name: 'a', arguments: "{path: 'x',}" },
    { id: 'call_2', name: 'b', arguments: '{}' },
  ]);
});

test.each(['', '{"command": "echo'])(
  'a call that the length limit cut at %j is marked, and the one before is not',
  async (args) => {
    const { server, model } = await connect();
    server.script({ calls: [{ name: 'a' }, { name: 'b', args }], finish: 'length' });
    const reply = await ask(model);
    expect(reply.finish).toBe('length');
    expect(reply.calls.map(({ cut }) => cut)).toEqual([undefined, true]);
  },
);

test.each([
  ['a finish reason alone', { raw: sse(chunk({ content: 'Hi' }, 'stop')) }],
  ['a gateway’s stray line', { raw: `still waiting\n\n${sse(chunk({ content: 'Hi' }, 'stop'))}` }],
  ['[DONE] alone', { raw: sse(chunk({ content: 'Hi' }), '[DONE]') }],
  ['[DONE] on a socket left open', { raw: sse(chunk({ content: 'Hi' }), '[DONE]', 'junk'), open: true }],
  ['a last event with no blank line', { raw: sse(chunk({ content: 'Hi' }, 'stop')).trim() }],
  [
    'the wrong content type',
    { raw: sse(chunk({ content: 'Hi' }, 'stop')), headers: { 'content-type': 'application/json' } },
  ],
])('a stream with %s is complete', async (_what, step) => {
  const { server, model } = await connect();
  server.script(step);
  expect((await ask(model)).text).toBe('Hi');
});

describe('what is never taken for an answer', () => {
  test.each([
    ['a clean close', { text: 'Hal', calls: [{ name: 'a' }], cut: 'close' }],
    ['a reset', { text: 'Hal', cut: 'reset' }],
    ['no bytes', { raw: '' }],
    [
      'an error line',
      { raw: `${sse(chunk({ content: 'a' }))}error: {"message":"Busy"}\n\n${sse('[DONE]')}` },
    ],
    ['an unreadable chunk', { raw: sse(chunk({ content: 'a' }), '{"cho', chunk({}, 'stop')) }],
    ['an interruption by the server', { text: 'Hal', finish: 'insufficient_system_resource' }],
    [
      'an error event',
      { raw: `${sse(chunk({ content: 'a' }, 'stop'))}event: error\ndata: {"message":"Busy"}\n\n` },
    ],
  ])('%s is retried', async (_what, step) => {
    const { server, model } = await connect();
    server.script(step);
    expect((await firstRetry(model)).reason).toContain(`${server.url}/v1/chat/completions`);
  });

  test('a stream cut at any byte before its finish reason is retried', async () => {
    const { server, model } = await connect();
    const body = sse(fragment({ id: 'x' }, 'a', '{}'), chunk({}, 'tool_calls')).trim();
    for (let length = 1; length < body.length; length += 3) {
      server.script({ raw: body.slice(0, length) });
      expect((await firstRetry(model)).reason).toContain('broke off');
    }
  });

  test.each([
    ['a page', { raw: '<html><title>Sign in</title></html>' }, 'endpoint', 'a page'],
    [
      'a JSON body',
      { raw: JSON.stringify({ choices: [{ message: { content: 'Hi' } }] }) },
      'endpoint',
      'JSON',
    ],
    [
      'an error with status 200',
      { raw: '{"error":"Context size has been exceeded."}' },
      'context',
      'Context size',
    ],
    ['an empty reply', { text: ' \n' }, 'stream', 'empty'],
    ['reasoning alone', { reasoning: 'Hm.' }, 'stream', 'empty'],
    ['a filtered reply', { text: 'Hal', finish: 'content_filter' }, 'request', 'filter'],
    ['a line with no end', { raw: 'x'.repeat(17_000_000), open: true }, 'endpoint', 'not a chat endpoint'],
  ])('%s is an error', async (_what, step, kind, words) => {
    const { server, model } = await connect();
    server.script(step);
    expect(await errorOf(model)).toMatchObject({ kind, message: expect.stringContaining(words) });
  });

  test.each([
    ['before its headers', () => new Promise(() => {})],
    ['in its text', { text: 'Hal', hold: true }],
  ])('a hosted provider that stalls %s is retried', async (_where, step) => {
    const { server, model } = await connect({ provider: { ...providerAt('api.deepseek.com'), stallMs: 50 } });
    server.script(step);
    expect((await firstRetry(model)).reason).toContain('stopped answering');
  });
});

test.each([
  ['before the headers', () => new Promise(() => {})],
  ['in a stall', { text: 'Hal', hold: true }],
  ['in endless text', { text: 'again ', endless: true }],
])('Stop %s rejects with its reason and hangs up', async (_when, step) => {
  const { server, model } = await connect();
  server.script(step);
  const stop = new AbortController();
  let late = 0;
  const reply = model.reply(
    { messages: [user('Hi')], tools: [] },
    () => (late += Number(stop.signal.aborted)),
    stop.signal,
  );
  await until('the request', () => server.active === 1);
  stop.abort('stopped');
  await expect(reply).rejects.toBe('stopped');
  await until('the hang-up', () => server.active === 0);
  expect(late).toBe(0);
});
