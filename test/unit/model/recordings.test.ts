import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lacksShared, sharedPath } from '../../support/shared';
import { answered, ask, connect, errorOf, firstRetry, packets, readPackets, user } from './endpoint';

const absent = lacksShared('streams');

/** What any accepted form of the follow-up request must have of the reply, and of its results. */
const ESSENCE = {
  messages: ({ messages }) =>
    messages
      .slice(1)
      .flatMap(({ content }) => content)
      .filter(({ type }) => !/server_tool|tool_search/.test(type))
      .map(({ type, id, name, input, text, thinking, signature, tool_use_id }) => [
        { type, id, name, input, text, thinking, signature, tool_use_id },
      ]),
  responses: ({ input }) =>
    input
      .filter(({ role }) => role !== 'user' && role !== 'system')
      .map(({ type, call_id, name, arguments: written, encrypted_content, phase }) => [
        { type, call_id, name, written, phase, encrypted: encrypted_content ?? undefined },
      ]),
};

const SENT_BACK = {
  messages: ({ messages }) => messages[1].content.filter(({ type }) => type.endsWith('thinking')),
  responses: ({ input }) =>
    input.flatMap((item) =>
      item.type === 'reasoning' ? [item] : item.phase ? [{ type: item.type, phase: item.phase }] : [],
    ),
};

describe.skipIf(absent).each([
  ['chat', '.'],
  ['responses', 'responses'],
  ['messages', 'messages'],
])('recordings of real providers on %s', (api, folder) => {
  const at = (name: string) => sharedPath('streams', folder, name);
  const readJson = (name: string) => JSON.parse(fs.readFileSync(at(name), 'utf8'));
  const files = absent ? [] : fs.readdirSync(at('.'));
  const names = files.filter((name) => name.endsWith('.sse')).map((name) => name.replace('.sse', ''));

  test.each(names)('%s gives its expected values, however it is split', async (name) => {
    const bytes = fs.readFileSync(at(`${name}.sse`));
    const expected = readJson(`${name}.expected.json`);
    const read = await readPackets(api, [bytes]);
    // Packets of one byte put a split at every place at once.
    for (const sizes of [bytes.length < 30_000 ? [1] : [13], [7, 1999, 301]]) {
      expect(await readPackets(api, packets(bytes, sizes))).toEqual(read);
    }

    const [, thought = '', text] = /^(?:<think>(.*?)<\/think>\s*)?(.*)$/s.exec(expected.text)!;
    expect(read).toMatchObject({ text, reasoning: expected.reasoning + thought });
    expect(read.error).toEqual(expected.error ? expect.stringContaining(expected.error) : undefined);
    expect(read.finishReason || null).toBe(expected.finishReason);
    if (expected.error) return;

    const zeros = { cachedInput: 0, ...(api !== 'chat' && { cacheWrite: 0 }) };
    expect(read.usage ? { ...zeros, ...read.usage } : null).toEqual(expected.usage);
    expect(
      read.calls.map(({ id, name, arguments: written, cut }) => ({
        id,
        name,
        arguments: cut ? null : JSON.parse(written),
      })),
    ).toEqual(expected.toolCalls);
  });

  test.each(api === 'chat' ? [] : names)('%s goes back as its provider took it', async (name) => {
    const expected = readJson(`${name}.expected.json`);
    const { server, model } = await connect({ api });
    server.script({ raw: fs.readFileSync(at(`${name}.sse`)) });
    if (expected.error === 'Overloaded') return expect((await firstRetry(model)).kind).toBe('overload');
    if (expected.error) return expect((await errorOf(model)).message).toContain(expected.error);

    const reply = JSON.parse(JSON.stringify(await ask(model)));
    expect(reply.finish).toBe(/^max_/.test(expected.finishReason) ? 'length' : 'complete');
    // The scripted server refuses a real signature, so the follow-up may take two requests.
    server.script('Done');
    await ask(model, [user('Hi'), ...answered(reply), ...(reply.calls.length > 0 ? [] : [user('More')])]);
    const next = server.requests[1];
    expect(SENT_BACK[api](next)).toEqual(expected.sendBack);
    if (files.includes(`${name}.next-request.json`)) {
      expect(ESSENCE[api](next)).toEqual(ESSENCE[api](readJson(`${name}.next-request.json`)));
    }
  });

  test('every error body is sorted into its kind', async () => {
    const kinds = {
      auth: 'key',
      balance: 'balance',
      rate_limit: 'rate-limit',
      overloaded: 'overload',
      context_overflow: 'context',
      model_not_found: 'model',
      no_tool_support: 'no-tools',
      bad_request: 'request',
    };
    const { server, model } = await connect({ api });
    for (const { status, body, kind } of readJson('errors.json')) {
      server.reset();
      server.respond(() => ({ status, raw: body, headers: { 'x-should-retry': 'false' } }));
      const error = status === 200 ? await firstRetry(model) : await errorOf(model);
      expect.soft(error.kind, body).toBe(kinds[kind]);
    }
  });
});
