import { describe, expect, test } from 'vitest';
import { until } from '../../support/until';
import { APIS, ask, chunk, connect, errorOf, sse, user } from './endpoint';

const listing = (entry: object) => ({
  '/models': { data: [{ id: 'other' }, { id: 'deepseek-flash', ...entry }] },
});

test.each([
  [{ context_window: 9000, input_modalities: ['text', 'image'] }, true],
  [{ context_length: 9000, architecture: { input_modalities: ['text'] } }, false],
  [{ max_input_tokens: 9000, capabilities: { image_input: { supported: true } } }, true],
  [{ max_model_len: 9000 }, undefined],
  [{ meta: { n_ctx: 9000 } }, undefined],
])('the window and image support are read from %j', async (entry, images) => {
  const { server, model } = await connect({}, { pages: listing(entry) });
  expect(model.traits()).toEqual({ contextWindow: undefined, images: undefined });
  server.script('Hi');
  await ask(model);
  await until('the traits', () => model.traits().contextWindow);
  expect(model.traits()).toEqual({ contextWindow: 9000, images });
});

test('an older name of a model gets its traits', async () => {
  const options = { as: 'api.deepseek.com', model: 'deepseek-v4-flash' };
  const { model } = await connect(options, { contextWindow: 9000 });
  await model.learn();
  expect(model.traits().contextWindow).toBe(9000);
});

test('the user’s window overrules the provider’s', async () => {
  const { model } = await connect({ contextWindow: 5000 }, { contextWindow: 9000 });
  await model.learn();
  expect(model.traits().contextWindow).toBe(5000);
});

test.each([
  404,
  500,
  '<html>',
  'null',
  { data: 7 },
  { data: [null, 1, { id: 'deepseek-flash', context_window: -1 }] },
])('a model list of %j does no harm', async (page) => {
  const { server, model } = await connect({}, { pages: { '/models': page } });
  server.script('Hi');
  await model.learn();
  expect((await ask(model)).text).toBe('Hi');
  expect(model.traits()).toEqual({ contextWindow: undefined, images: undefined });
});

test('an overflow tells the window', async () => {
  const { model } = await connect({}, { contextWindow: 1000, pages: { '/models': 404 } });
  expect((await errorOf(model, [user('word '.repeat(2000))])).kind).toBe('context');
  expect(model.traits().contextWindow).toBe(1000);
});

test('Ollama’s small window is a warning once the model is loaded, until it is made larger', async () => {
  const pages = {
    ...listing({ owned_by: 'library' }),
    '/api/ps': { models: [] },
    '/api/show': { capabilities: ['tools'] },
  };
  const { server, model } = await connect({}, { pages });
  server.respond(() => 'Hi');
  await model.learn();
  expect(model.traits()).toEqual({ contextWindow: undefined, images: false });

  for (const window of [4096, 32_768]) {
    pages['/api/ps'].models = [{ name: 'deepseek-flash:latest', context_length: window }];
    await ask(model);
    await until('the window', () => model.traits().contextWindow === window);
    expect(model.warning()).toEqual(
      window === 4096 ? expect.stringMatching(/4096.*OLLAMA_CONTEXT_LENGTH/) : undefined,
    );
  }
});

test('LM Studio’s window is that of the loaded model', async () => {
  const models = [
    {
      key: 'deepseek-flash',
      loaded_instances: [{ config: { context_length: 8192 } }],
      capabilities: { vision: true },
    },
  ];
  const { model } = await connect({ as: 'localhost:1234' }, { pages: { '/api/v1/models': { models } } });
  await model.learn();
  expect(model.traits()).toEqual({ contextWindow: 8192, images: true });
});

describe('cost', () => {
  const usage = { input: 3_000_000, cachedInput: 2_000_000, output: 500_000 };

  async function costAt(options, step = { text: 'Hi', usage }) {
    const { server, model } = await connect(options);
    server.script(step);
    return (await ask(model)).usage.cost;
  }

  test('is unknown without a price', async () => {
    expect(await costAt({})).toBeUndefined();
  });

  test('follows the user’s price before the provider’s', async () => {
    const as = 'api.deepseek.com';
    expect(await costAt({ as, price: { input: 2, cachedInput: 0.5, output: 8 } })).toEqual({
      amount: 7,
      currency: 'USD',
    });
    expect(await costAt({ price: { input: 2, output: 8, currency: 'EUR' } })).toEqual({
      amount: 10,
      currency: 'EUR',
    });
    expect(await costAt({ as })).toEqual({ amount: 6.08, currency: 'CNY' });
  });

  test('is what OpenRouter says that it billed', async () => {
    const raw = sse({ ...chunk({ content: 'Hi' }, 'stop'), usage: { prompt_tokens: 5, cost: 0.25 } });
    expect(await costAt({ as: 'openrouter.ai' }, { raw })).toEqual({
      amount: 0.25,
      currency: 'USD',
    });
  });

  test.each(APIS)('counts what was written to the cache, on %s', async (api) => {
    const step = { text: 'Hi', usage: { input: 4e6, cachedInput: 1e6, cacheWrite: 2e6, output: 0 } };
    const price = { input: 4, cachedInput: 1, output: 20 };
    expect((await costAt({ api, price }, step)).amount).toBe(4 + 1 + 2 * 5);
    expect((await costAt({ api, price: { ...price, cacheWrite: 8 } }, step)).amount).toBe(4 + 1 + 2 * 8);
  });
});

test('an endpoint that says nothing of its cache has no cache figure, which is not zero', async () => {
  const { server, model } = await connect();
  server.script({
    raw: sse({ ...chunk({ content: 'Hi' }, 'stop'), usage: { prompt_tokens: 5, completion_tokens: 1 } }),
  });
  expect((await ask(model)).usage).toEqual({ input: 5, output: 1 });
});

test.each(['auto', 'chat'])(
  'Anthropic’s list is asked for whole and with its own headers, on %s',
  async (api) => {
    const { server, model } = await connect(
      { as: 'api.anthropic.com', api, apiKey: 'sk-ant' },
      { models: ['claude'] },
    );
    expect(await model.list(new AbortController().signal)).toMatchObject([{ id: 'claude' }]);
    expect(server.received).toMatchObject([
      { url: '/v1/models?limit=1000', headers: { 'x-api-key': 'sk-ant', 'anthropic-version': '2023-06-01' } },
    ]);
    expect(server.received[0].headers.authorization).toBeUndefined();
  },
);
