// The endpoint as other extensions see it, through vscode.lm.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import * as vscode from 'vscode';
import { useModel, useSetting } from '../support/host/fixtures';
import { onTestFinished, skip, test } from '../support/host/runner';
import { until } from '../support/until';

const { User, Assistant } = vscode.LanguageModelChatMessage;
const tools = [{ name: 'clock', description: 'Tells the time.' }];

const breadModel = () =>
  until('Bread’s model', async () => (await vscode.lm.selectChatModels({ vendor: 'bread' }))[0]);

async function send(messages = [User('Hi')], options = {}) {
  const response = await (await breadModel()).sendRequest(messages, options);
  const parts = [];
  for await (const part of response.stream) parts.push(part);
  const texts = parts.filter((part) => part instanceof vscode.LanguageModelTextPart);
  const calls = parts.filter((part) => part instanceof vscode.LanguageModelToolCallPart);
  return { text: texts.map(({ value }) => value).join(''), calls };
}

const resultOf = ({ callId }) =>
  User([new vscode.LanguageModelToolResultPart(callId, [new vscode.LanguageModelTextPart('Noon')])]);

test('the model is listed with its name and window, and counts tokens', async () => {
  await useModel({ contextWindow: 8000 });
  await until('the window', async () => (await breadModel()).maxInputTokens === 6000);
  const model = await breadModel();
  assert.equal(model.name, 'deepseek-flash');
  assert.ok((await model.countTokens('你好'.repeat(50))) >= 100);
});

test('the model is listed before set-up, and says what is missing', async () => {
  await useModel();
  await useSetting('bread.model', '');
  await assert.rejects(send(), /No model is set/);
});

test('another extension’s tool loop gets its reasoning echoed', async () => {
  const server = await useModel();
  server.script({ reasoning: 'Hm.', calls: [{ name: 'clock', args: { zone: 'UTC' } }] }, 'It is noon.');
  const { calls } = await send(undefined, { tools, toolMode: vscode.LanguageModelChatToolMode.Required });
  assert.deepEqual(calls[0].input, { zone: 'UTC' });

  const { text } = await send([User('Hi'), Assistant(calls), resultOf(calls[0])], { tools });
  assert.equal(text, 'It is noon.');
  assert.equal(server.requests[1].messages[1].reasoning_content, 'Hm.');
});

test('a careless history from another extension is made valid', async () => {
  const server = await useModel();
  server.script('Fine');
  const call = new vscode.LanguageModelToolCallPart('same', 'clock', {});
  const history = [
    User('Half \ud83d'),
    Assistant([call]),
    User('Wait'),
    resultOf(call),
    Assistant([call]),
    Assistant('Hm'),
    resultOf({ callId: 'lost' }),
  ];
  assert.equal((await send(history, { tools })).text, 'Fine');
});

test('a cut call is not passed on, and a cut text is not said twice', async () => {
  const server = await useModel();
  server.script(
    { calls: [{ name: 'clock', args: '{"zo' }], finish: 'length' },
    { text: 'Hal', cut: 'close' },
    'Whole',
  );
  await assert.rejects(send(undefined, { tools }), /cut off/);
  await assert.rejects(send(), /broke off/);
});

test('VS Code’s proxy and its exceptions are honoured, and a refusing proxy is named', async () => {
  if (process.platform !== 'linux')
    skip('VS Code never proxies 127.0.0.1, and only Linux has a second loopback address.');
  const server = await useModel();
  server.respond(() => 'Hello');
  const forward = (socket) => {
    const onward = net.connect(Number(new URL(server.url).port), '127.0.0.1');
    for (const end of [socket, onward]) end.on('error', () => {});
    socket.pipe(onward).pipe(socket);
  };
  async function listen(listener: net.Server, host: string) {
    await once(listener.listen(0, host), 'listening');
    onTestFinished(() => listener.close());
    return `${host}:${listener.address().port}`;
  }

  const endpoint = await listen(net.createServer(forward), '127.0.0.2');
  let refusing = true;
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    if (refusing || url !== endpoint) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    forward(socket);
  });
  await useSetting('http.proxy', `http://${await listen(proxy, '127.0.0.1')}`);
  await useSetting('bread.baseUrl', endpoint);
  await assert.rejects(send(), /The proxy did not let the request through to http:\/\/127\.0\.0\.2/);

  await useSetting('http.noProxy', ['127.0.0.2']);
  assert.equal((await send()).text, 'Hello');

  await useSetting('http.noProxy', []);
  await assert.rejects(send(), /The proxy/);
  refusing = false;
  assert.equal((await send()).text, 'Hello');
});
