// Retrying, editing and forking.
import { expect, test } from 'vitest';
import { startConversation } from '../../support/conversation';
import { read } from '../../support/steps';
import { until } from '../../support/until';

const lastMessage = ({ branch }) => branch.findLast(({ type }) => type === 'user');
const again = (original) => ({ after: original.parent, original });

test('a queued message is sent again within its turn', async () => {
  const { server, say, sent, items, conversation } = await startConversation({ 'a.txt': 'a' });
  server.script(() => (void say('In French'), read('a.txt')), 'Oui', 'Si');
  await say('Read it');
  await say('In Spanish', [], again(lastMessage(conversation)));

  expect(sent().slice(-2)).toEqual(['tool: 1\ta', 'user: In Spanish']);
  expect(items().map(({ kind }) => kind)).toEqual(['user', 'call', 'user', 'reply']);
});

test('a fork of a stopped reply is stopped, not interrupted', async () => {
  const { server, say, session, history, conversation, openWindow } = await startConversation();
  server.script({ text: 'Half', hold: true });
  void say('Go');
  await until('the reply', () => session.turn?.activity.text);
  await session.stop();

  const fork = await history.fork(conversation, conversation.branch.at(-2).id);
  expect(openWindow(fork).items().at(-1).text).toBe('Stopped.');
});
