import { expect, test } from 'vitest';
import { breakdownOf, usageOf } from '../../../src/core/transcript/usage';
import { startConversation } from '../../support/conversation';
import { read } from '../../support/steps';

const MINUTE = 60_000;

/** A conversation of replies, each given by what differs from the usual, and of other entries as they are. */
async function logOf(...entries) {
  const { conversation } = await startConversation();
  const origin = { endpoint: 'here', model: 'small' };
  await conversation.write(() => {
    for (const entry of entries) {
      const reply = { type: 'assistant', text: 'ok', reasoning: '', calls: [], finish: 'complete', origin };
      conversation.append(entry.type ? entry : { ...reply, ...entry });
    }
  });
  return conversation;
}

const used = (cachedInput?: number, more = {}) => ({
  usage: { input: 4000, output: 10, cachedInput, ...more },
});

test('what the endpoint does not say is unknown, not nothing', async () => {
  const cost = { amount: 0.5, currency: 'USD' };
  expect(usageOf(await logOf(used()), undefined)).toMatchObject({ cacheHitRate: undefined, costs: [] });
  expect(usageOf(await logOf(used(3000, { cost })), undefined)).toMatchObject({ unpriced: false });
  expect(usageOf(await logOf(used(), used(3000, { cost })), undefined)).toMatchObject({
    cacheHitRate: 0.75,
    costs: [cost],
    unpriced: true,
  });
});

test('what a child conversation cost is counted', async () => {
  const paid = used(0, { cost: { amount: 1, currency: 'USD' } });
  const result = { type: 'result', call: '', status: 'ok', text: '', summary: '', child: 'c', ...paid };
  expect(usageOf(await logOf(paid, result), undefined).costs).toEqual([{ amount: 2, currency: 'USD' }]);
});

test('the parts of the context add up to the count on the usage line', async () => {
  const files = { 'AGENTS.md': 'Use tabs. '.repeat(100), 'big.txt': 'a line of text\n'.repeat(1500) };
  const { server, say, conversation } = await startConversation(files);
  server.script(read('big.txt'), 'Read.');
  await say('Read it');

  const { parts } = breakdownOf(conversation);
  const total = parts.reduce((sum, { tokens }) => sum + tokens, 0);
  expect(Math.abs(total - usageOf(conversation, undefined).tokens)).toBeLessThan(parts.length);
  expect(parts.toSorted((a, b) => a.tokens - b.tokens).map(({ name }) => name)).toEqual([
    'Messages',
    ...Array(3).fill(expect.stringMatching(/Prompt|Tools|Instructions/)),
    'Results',
  ]);
});

test.each([
  [[used(4000)], 'No cache miss since the first request.'],
  [[used()], 'does not say what it caches'],
  [
    [{ ...used(0), origin: { endpoint: 'here', model: 'large' } }, used(4000)],
    '2 of 3: the model changed to large',
  ],
  [[{ type: 'summary', text: 'Earlier', keptFrom: null }, used(500)], 'were summarised'],
  [[{ type: 'tools', model: 'small', instructions: '', tools: [] }, used(0)], 'the tools changed'],
  [[{ type: 'user', text: 'Back', time: Date.now() + 40.5 * MINUTE }, used(0)], /pause of (39|40) min/],
  [
    [{ type: 'result', call: '', status: 'ok', text: '', summary: '', child: 'c' }, used(0)],
    'an exploration',
  ],
  [[used(0)], 'nothing in the conversation explains it'],
])('the cause of the last cache miss is named in case %#', async (entries, cause) => {
  expect(breakdownOf(await logOf(used(0), ...entries)).notes.join()).toMatch(cause);
});
