// The buttons on a message, a reply or a card.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Conversation } from '../../core/conversation/conversation';
import { actionOf, callKey, type Entry, type EntryOf } from '../../core/conversation/entries';

import { notice } from '../../core/transcript/notices';
import { changedSince } from '../../core/session/turn-changes';
import { savedOutputIn } from '../../core/shell/excerpt';
import type { ItemAction } from '../../protocol';
import { typeIntoTerminal } from '../terminal/type-command';
import type { Panel } from './panel';
import { submit } from './submit';

export async function runItemAction(panel: Panel, id: string, action: ItemAction): Promise<void> {
  const { session } = panel.current;
  const { conversation } = session;
  const message = messageOf(conversation, id);

  switch (action) {
    case 'retry':
      if (message) await resend(panel, message, message.text);
      break;
    case 'fork':
      await forkAt(panel, id);
      break;
    case 'previousVersion':
    case 'nextVersion': {
      if (!message) break;
      const versions = conversation.messagesAfter(message.parent);
      const other = versions[versions.indexOf(message) + (action === 'nextVersion' ? 1 : -1)];
      if (other) switchVersion(panel, message, other);
      break;
    }
    case 'sendToTerminal':
      await sendToTerminal(panel, id);
      break;
    case 'openBlockedSetting':
      await vscode.commands.executeCommand('workbench.action.openSettings', 'bread.shell.blocked');
      break;
    case 'openWhole':
      await openWhole(panel, id);
  }
}

/** Sends a message again, perhaps edited, as a new version of it. */
export async function resend(panel: Panel, original: EntryOf<'user'>, text: string): Promise<void> {
  const { session } = panel.current;
  await session.stop();

  const draft = { text, mentions: [] };
  if (await panel.undo.offerBeforeRewind(session, original.parent)) {
    await submit(panel, draft, { after: original.parent, original });
  } else {
    if (text !== original.text) panel.view.addToDraft(draft);
    panel.renderer.postState();
  }
}

/** From a message, the fork holds what came before it, and the message is ready to change. */
export async function forkAt({ current, agent, view }: Panel, id: string | undefined): Promise<void> {
  const { conversation } = current.session;
  const entry = id === undefined ? conversation.branch.at(-1) : conversation.get(id);
  if (!entry) return;

  const reword = id !== undefined && entry.type === 'user';
  current.show(await agent.history.fork(conversation, reword ? entry.parent : entry.id));
  current.tell(notice('info', l10n.t('This is a fork. The original is in the history.')));
  if (reword) view.addToDraft({ text: entry.text, mentions: [] });
  view.post({ type: 'focus' });
}

function switchVersion({ current }: Panel, shown: Entry, other: Entry) {
  const { branch } = current.session.conversation;
  const changedFiles = changedSince(current.session.conversation, branch.indexOf(shown)).length > 0;
  current.session.switchTo(other.id);
  current.tell(
    changedFiles ? notice('info', l10n.t('Your files are still as the other version left them.')) : undefined,
  );
}

/** The item itself if it is a message, or else the last message before it. */
function messageOf({ branch }: Conversation, id: string): EntryOf<'user'> | undefined {
  const index = branch.findIndex((entry) => entry.id === id);
  return branch.slice(0, index + 1).findLast((entry) => entry.type === 'user');
}

async function sendToTerminal({ current, agent }: Panel, id: string) {
  const { conversation, turn } = current.session;
  const { workspace } = agent;
  const reply = conversation.get(id.slice(0, id.lastIndexOf('.')));
  const call =
    reply?.type === 'assistant' ? reply.calls.find((_, index) => callKey(reply.id, index) === id) : undefined;
  const running = [...(turn?.calls ?? [])].find((each) => each.id === id);
  const result = conversation.branch
    .filter((entry) => entry.type === 'result')
    .find((entry) => entry.call === id);
  const action = running?.action ?? (call && actionOf(call, result));
  if (action?.kind !== 'command') return;

  // The user takes the command over, so it must not also run here.
  running?.approval?.answer({ choice: 'deny', reason: 'I will run it myself in a terminal.' });
  typeIntoTerminal(action.command, (await workspace.resolve(action.folder)).path);
}

async function openWhole({ current, documents }: Panel, id: string) {
  const { branch, outputFolder } = current.session.conversation;
  const entry = branch.find((each) => each.id === id || ('call' in each && each.call === id));
  if (!entry || !('text' in entry)) return;

  const saved = entry.type === 'result' ? await savedOutputIn(entry.text, outputFolder) : undefined;

  const text =
    entry.type === 'assistant'
      ? [entry.reasoning, entry.text].filter(Boolean).join('\n\n---\n\n')
      : entry.text;
  const name = entry.type === 'result' ? `${l10n.t('Output')}.txt` : `${l10n.t('Message')}.md`;
  await vscode.window.showTextDocument(documents.uri(name, saved ?? text));
}
