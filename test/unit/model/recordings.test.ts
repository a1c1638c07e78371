import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Assembly } from '../../../src/core/model/assembly';
import { EventStream } from '../../../src/core/model/event-stream';
import { refusal } from '../../../src/core/model/failure';
import { parseJson } from '../../../src/core/text/json';
import { lacksShared, sharedPath } from '../../support/shared';
import { ask, connect, errorOf, packets } from './endpoint';

const absent = lacksShared('streams');
const read = (name: string) => fs.readFileSync(sharedPath('streams', name));
const names = absent ? [] : fs.readdirSync(sharedPath('streams')).filter((name) => name.endsWith('.sse'));

function eventsOf(parts: Uint8Array[]) {
  const stream = new EventStream();
  return [...parts.flatMap((part) => stream.push(part)), ...stream.end()];
}

describe.skipIf(absent)('recordings of real providers', () => {
  test.each(names)('%s reads as expected, however it is split', async (name) => {
    const bytes = read(name);
    const expected = JSON.parse(read(name.replace('.sse', '.expected.json')).toString());
    const whole = eventsOf([bytes]);
    const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
    fc.assert(
      fc.property(sizes, (some) => void expect(eventsOf(packets(bytes, some))).toEqual(whole)),
      { seed: 1, numRuns: 3, examples: bytes.length < 10_000 ? [[[1]]] : [] },
    );

    const assembly = new Assembly(() => {});
    for (const { data } of whole) assembly.add(Object(parseJson(data)));
    expect(assembly.finishReason || null).toBe(expected.finishReason);

    const { server, model } = await connect();
    server.script({ raw: packets(bytes, [7, 1999, 3001]) });
    if (expected.error) return expect((await errorOf(model)).message).toContain(expected.error);

    const reply = await ask(model);
    const [, thought = '', text] = /^(?:<think>(.*?)<\/think>\s*)?(.*)$/s.exec(expected.text)!;
    expect(reply.text).toBe(text);
    expect(reply.reasoning).toBe(expected.reasoning + thought);
    expect(reply.usage ?? null).toEqual(expected.usage);
    expect(reply.finish).toBe(expected.finishReason === 'length' ? 'length' : 'complete');
    expect(
      reply.calls.map((call) => ({
        id: call.id,
        name: call.name,
        arguments: call.cut ? null : JSON.parse(call.arguments),
      })),
    ).toEqual(expected.toolCalls);
  });

  test('every error body is sorted into its kind', () => {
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
    const attempt = { url: 'https://example.com/v1/chat/completions', key: 'sk-secret' };
    for (const { status, body, kind } of JSON.parse(read('errors.json').toString())) {
      expect.soft(refusal(attempt, status, body).kind, body).toBe(kinds[kind]);
    }
  });
});
