import fs from 'node:fs';
import { encode } from 'gpt-tokenizer';
import { expect, onTestFinished, test } from 'vitest';
import { EVERYTHING, FILESYSTEM, nodeServer, serveHttp, STATELESS } from '../../support/mcp';
import { wayward, withServers } from './project';

const everything = nodeServer(EVERYTHING);

async function served(args, path = '/mcp') {
  const server = await serveHttp(args);
  onTestFinished(server.stop);
  return { url: server.origin + path };
}

test('there is no tool without a server, and ten servers add under 200 tokens and start nothing', async () => {
  const names = 'github playwright filesystem postgres sentry context7 linear figma memory chrome-devtools';
  const sizes = [];
  for (const servers of [[], names.split(' ')]) {
    const project = await withServers(Object.fromEntries(servers.map((name) => [name, wayward()])));
    project.server.script('Hello.');
    await project.say('Hi.');

    const { tools, messages } = project.server.requests[0];
    expect(tools.some((tool) => tool.function.name === 'mcp')).toBe(servers.length > 0);
    expect(JSON.stringify(messages).includes('chrome-devtools')).toBe(servers.length > 0);
    expect(project.journal()).toEqual([]);
    sizes.push(encode(JSON.stringify({ tools, messages })).length);
  }
  expect(sizes[1] - sizes[0]).toBeLessThan(200);
});

test('a broken entry is named to the user once, even where no server is left', async () => {
  const project = await withServers({ broken: { comand: 'x' } });
  project.server.script('Hello.', 'Again.');
  await project.say('Hi.');
  await project.say('Hi.');
  expect(project.conversation.branch.flatMap(({ warning }) => warning ?? [])).toEqual([
    'Some MCP servers were not loaded.\n.mcp.json:1: The server "broken" needs either "command" or "url".',
  ]);
});

test('schemas, text, structured results, images and resources reach the model', async () => {
  const { use, results } = await withServers({ everything }, {}, { images: true });

  const listing = (await use('everything')).text;
  expect(listing).toMatch(/^get-sum: .*\n\{.*"required":\["a","b"\]/m);
  expect(listing).toContain('demo://resource/dynamic/text/{resourceId}');

  await use('everything', 'echo', { message: '你好' });
  expect(results().at(-1)).toBe('Echo: 你好');
  expect((await use('Everything', 'get_sum', '{"a":1,"b":2}')).text).toBe('The sum of 1 and 2 is 3.');

  const weather = await use('everything', 'get-structured-content', { location: 'Chicago' });
  expect(JSON.parse(weather.text)).toHaveProperty('temperature');
  expect((await use('everything', 'get-tiny-image')).images).toEqual([
    expect.stringMatching(/^data:image\/png;base64,iVBOR/),
  ]);

  const [uri] = (await use('everything', 'get-resource-links', { count: 2 })).text.match(/demo:\S+text\/\d/);
  expect((await use('everything', 'resources/read', { uri })).text).toContain('This is a plaintext resource');
});

test('wrong arguments get the schema back, a wrong name gets the names, and neither asks', async () => {
  const { use, askedAbout } = await withServers({ everything });
  expect((await use('everything', 'get-sum', { a: 'one' })).text).toMatch(
    /required property 'b'.*must be number.*"properties"/s,
  );
  expect((await use('everything', 'add')).text).toMatch(/has no tool "add". It has: echo, /);
  expect((await use('nothing')).text).toContain('Servers for the mcp tool: everything.');
  expect(askedAbout()).toEqual(['server']);
});

test('an argument that has a default can be left out, though its schema requires it', async () => {
  const { use } = await withServers({ a: wayward() });
  expect((await use('a', 'defaults', { a: 1 })).text).toBe('Odd.');
  expect((await use('a', 'defaults', { b: 1 })).text).toContain("required property 'a'");
});

test('in a small window the tools are listed briefly, and schemas come by name', async () => {
  const { use } = await withServers(
    { files: nodeServer(FILESYSTEM, '${workspaceFolder}') },
    {},
    { knownWindow: 16_500 },
  );
  const listing = (await use('files')).text;
  expect(listing).toContain('read_text_file(path, tail?, head?): Read the');
  expect(listing).toContain('list_allowed_directories()');
  expect((await use('files', undefined, { tools: ['move_file'] })).text).toMatch(/^move_file: .*\n\{.*\}$/);
});

test('a long result is cut to the budget, with the rest in a file', async () => {
  const { use, at } = await withServers(
    { files: nodeServer(FILESYSTEM, '.') },
    { 'big.txt': 'line\n'.repeat(200_000) },
  );
  const { text } = await use('files', 'read_text_file', { path: at('big.txt') });
  expect(text.length).toBeLessThanOrEqual(40_000);
  expect(fs.statSync(/read_file or grep on (.*)\]/.exec(text)[1]).size).toBe(1_000_000);
  expect(await use('files', 'read_text_file', { path: at('none.txt') })).toMatchObject({ status: 'failed' });
});

test('what a model cannot take is named and left out', async () => {
  const { use } = await withServers({ a: wayward() }, {}, { images: false });
  const content = [
    { type: 'image', mimeType: 'image/png', data: btoa('Not a picture') },
    { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgoA' },
    { type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF....WAVEfmt ') },
  ];
  const result = await use('a', 'reply', { content });
  expect(result.images).toBeUndefined();
  expect(result.text.split('\n')).toEqual([
    '[image/png, 13 bytes, is left out: only text and images can be shown.]',
    '[image/png, 9 bytes, is left out: this model does not take images.]',
    '[audio/wav, 16 bytes, is left out: only text and images can be shown.]',
  ]);

  const captioned = {
    content: [{ type: 'text', text: 'One row.' }],
    structuredContent: { rows: [{ id: 7, name: 'x' }] },
  };
  expect((await use('a', 'reply', captioned)).text).toBe('One row.\n{"rows":[{"id":7,"name":"x"}]}');
});

test('a long name or a bad schema costs no other tool, and can itself be called', async () => {
  const { use } = await withServers({ a: wayward() });
  expect((await use('a')).text).toMatch(/^pid: .*^no_schema: /ms);
  expect((await use('a', 'x'.repeat(200), { a: 1 })).text).toBe('Odd.');
  expect((await use('a', 'no_schema')).text).toBe('Odd.');
});

test('neither a new tool nor a new server changes what was sent before', async () => {
  const { use, server, mcp } = await withServers({ a: wayward() });
  await use('a', 'grow');
  const before = server.requests.at(-1);
  mcp.servers = { b: wayward() };

  expect((await use('a', 'grown')).text).toBe('Grown.');
  const after = server.requests.at(-1);
  expect(after.tools).toEqual(before.tools);
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(JSON.stringify(after.messages)).toContain('Servers for the mcp tool: b, a.');
});

test.each([
  ['Streamable HTTP', () => served([EVERYTHING, 'streamableHttp'])],
  ['the older event stream, untold', () => served([EVERYTHING, 'sse'], '/sse')],
])('a server on %s works', async (_, start) => {
  const { use } = await withServers({ remote: await start() });
  expect((await use('remote', 'echo', { message: 'hi' })).text).toBe('Echo: hi');
});

test.each([
  ['stdio', () => nodeServer(STATELESS)],
  ['HTTP', () => served([STATELESS, 'http'])],
])('a server that speaks only the stateless revision works on %s', async (_, start) => {
  const { use } = await withServers({ a: await start() });
  expect((await use('a', 'greet')).text).toBe('Hello.');
});
