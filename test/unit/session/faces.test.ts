// What the panel and Chat are given.
import { describe, expect, test } from 'vitest';
import { parseInput } from '../../../src/core/session/slash-commands';
import { placeOf } from '../../../src/core/session/chat-thread';
import { readAs } from '../../../src/core/text/json';
import { Feed } from '../../../src/core/transcript/feed';
import { TranscriptWindow } from '../../../src/core/transcript/window';
import { panelMessageSchema } from '../../../src/host/panel/message-schema';
import { startConversation } from '../../support/conversation';
import { gate } from '../../support/model-server';
import { until } from '../../support/until';

/** Applies a feed's messages as the webview does. */
function watch(session) {
  const [messages, known] = [[], new Map()];
  let page;
  const feed = new Feed(
    session,
    (message) => {
      messages.push(message);
      if (message.type === 'append') return void (known.get(message.id)[message.field] += message.text);
      for (const item of message.changed) known.set(item.id, structuredClone(item));
      page = message;
    },
    () => {},
  );
  session.subscribe((event) => feed.take(event));
  return { feed, messages, page: () => page, texts: () => page.order.map((id) => known.get(id).text) };
}

describe('the feed', () => {
  test('sends a stream as additions, and a panel that opens in the middle has all of it', async () => {
    const { server, say, session } = await startConversation();
    const words = Array.from({ length: 40 }, (_, n) => `${n} `);
    const { opened, open } = gate();
    server.script('Earlier', { text: words, paceMs: 5, hold: opened, rest: 'end' });
    await say('First');

    const early = watch(session);
    const turn = say('Second');
    await until('the stream', () => early.texts().at(-1) === words.join(''));
    const late = watch(session);
    expect(late.texts()).toEqual(early.texts());
    open();
    await turn;

    await until('the end', () => [early, late].every(({ texts }) => texts().at(-1).endsWith('end')));
    expect(early.messages.some(({ type }) => type === 'append')).toBe(true);
    expect(JSON.stringify(early.messages.slice(1))).not.toContain('"Earlier');
  });

  test('shows a bounded stretch, and paging reaches every message in order', async () => {
    const { session, conversation } = await startConversation();
    await conversation.write(() => {
      for (let n = 0; n < 1000; n++) {
        conversation.append({ type: 'user', text: String(n) });
        conversation.append({ type: 'end', ending: { status: 'done' } });
      }
    });

    const { feed, page, texts } = watch(session);
    for (const direction of ['earlier', 'later']) {
      const seen = new Set(texts());
      while (page()[direction]) {
        feed.page(direction);
        expect(texts().length).toBeLessThanOrEqual(200);
        expect(texts().map(Number)).toEqual(texts().map((_, index) => Number(texts()[0]) + index));
        for (const text of texts()) seen.add(text);
      }
      expect(seen.size).toBe(1000);
    }
  });
});

test.each([
  [' /clear ', { kind: 'command', name: 'clear', argument: '' }],
  ['/SAVE 我的 对话', { kind: 'command', name: 'save', argument: '我的 对话' }],
  ['/nonsense here', { kind: 'unknown', name: 'nonsense' }],
  ['/constructor', { kind: 'unknown', name: 'constructor' }],
  ['/usr/bin/env is missing', { kind: 'message' }],
  ['/main.py 是什么', { kind: 'message' }],
  ['/tmp目录满了', { kind: 'message' }],
  ['// a comment', { kind: 'message' }],
  ['what does /clear do', { kind: 'message' }],
])('the input %j is read as %j', (text, expected) => {
  expect(parseInput(text)).toEqual(expected);
});

test.each([
  null,
  { type: 'run', command: 'anything' },
  { type: 'do', action: 'workbench.action.quit' },
  { type: 'openLink', url: 'command:workbench.action.quit' },
  { type: 'openLink', url: 'file:///etc/hosts' },
  { type: 'openFile', path: 'a', line: -1 },
  { type: 'review', id: 'a', action: 'run' },
  { type: 'send', draft: { text: 1, mentions: [] } },
  {
    type: 'send',
    draft: { text: 'a', mentions: [{ kind: 'image', name: 'a', dataUrl: 'https://example.com/a.png' }] },
  },
  { type: 'send', draft: { text: 'a', mentions: Array(21).fill({ kind: 'problems' }) } },
])('the host refuses %j from the webview', (message) => {
  expect(readAs(panelMessageSchema, message)).toBeUndefined();
});

test('a Chat thread finds its place after turns that left no bookmark, and before a retried one', async () => {
  const { server, say, conversation, id } = await startConversation();
  const heads = [];
  server.respond(() => 'ok');
  for (const text of ['One', 'Two', 'Three'])
    heads.push(await say(text, [], { face: 'chat' }).then(() => conversation.branch.at(-1).id));

  const first = { prompt: 'One', bookmark: { conversation: id, entry: heads[0] } };
  expect(placeOf(conversation, [])).toBe(null);
  expect(placeOf(conversation, [first])).toBe(heads[0]);
  expect(placeOf(conversation, [{ prompt: ' One' }, { prompt: 'Two' }])).toBe(heads[1]);
  expect(
    placeOf(conversation, [first, { prompt: 'Never sent' }, { prompt: 'Two' }, { prompt: 'Three' }]),
  ).toBe(heads[2]);
});

test('a Chat thread goes on after what was said in the panel, also when its next message is retried', async () => {
  const { server, say, conversation, id } = await startConversation();
  const head = () => conversation.branch.at(-1).id;
  server.respond(() => 'ok');
  await say('In Chat', [], { face: 'chat' });
  const past = [{ prompt: 'In Chat', bookmark: { conversation: id, entry: head() } }];
  await say('In the panel');
  const afterPanel = head();
  expect(placeOf(conversation, past)).toBe(afterPanel);
  await say('In Chat again', [], { face: 'chat' });
  expect(placeOf(conversation, past)).toBe(afterPanel);
});

test('a reply that was cut inside a code block is shown as one with its continuation', async () => {
  const { server, say, session, items } = await startConversation();
  server.script({ text: '```py\nclass A:\n', finish: 'length' }, '  def __init__(): ...\n```\nDone.');
  await say('Write it');
  await session.resume();
  expect(items().slice(1)).toMatchObject([{ text: '```py\nclass A:\n  def __init__(): ...\n```\nDone.' }]);
});

test('a message that has scrolled out of the window can still be recalled', async () => {
  const { server, say, session } = await startConversation();
  server.script({ calls: Array(70).fill({ name: 'list_dir' }) }, 'Done');
  await say('List it');
  expect(new TranscriptWindow(session).update()).toMatchObject({ earlier: true, saidEarlier: ['List it'] });
});
