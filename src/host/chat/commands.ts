// Opening Chat, and the commands behind the buttons in a response.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import * as v from 'valibot';
import { REVIEW_ACTIONS } from '../../protocol';
import { BREAD_MODEL } from '../models/chat-provider';
import { listEditorModels } from '../models/editor-model';
import { withoutLinks } from '../models/prompts';
import type { Parts } from '../parts';

const OPEN_CHAT = 'workbench.action.chat.open';

export function registerChatCommands(parts: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand('bread.openChat', () => openChat(parts)),
    vscode.commands.registerCommand('bread.stopChat', () => stopChat(parts)),
    vscode.commands.registerCommand('bread.review', (...args: unknown[]) => review(parts, args)),
    vscode.commands.registerCommand('bread.changes', (...args: unknown[]) => actOnChanges(parts, args)),
  );
}

async function openChat({ models }: Parts): Promise<void> {
  const disabled = vscode.workspace.getConfiguration('chat').get('disableAIFeatures') === true;
  if (disabled || !(await vscode.commands.getCommands()).includes(OPEN_CHAT)) {
    void vscode.window.showInformationMessage(
      l10n.t('Chat is not available in this editor, so the panel was opened.'),
    );
    return vscode.commands.executeCommand('bread.open');
  }

  // Someone who has another model and no key would get nothing but an error from Bread's own.
  const needsSetUp = (await models.endpointStatus()).providers !== undefined;
  const other = models.editorChoice() ?? (needsSetUp ? (await listEditorModels())[0] : undefined);
  const { vendor, id } = other ?? BREAD_MODEL;
  await vscode.commands.executeCommand(OPEN_CHAT, {
    query: '@bread ',
    isPartialQuery: true,
    modelSelector: { vendor, id },
  });
}

async function stopChat({ sessions }: Parts): Promise<void> {
  await Promise.all(
    sessions.all.filter(({ turn }) => turn?.options.face === 'chat').map((session) => session.stop()),
  );
}

async function review(parts: Parts, args: unknown[]): Promise<void> {
  const [id, action] = v.parse(v.tuple([v.string(), v.picklist(REVIEW_ACTIONS)]), args);
  if (!parts.review.isOpen(id)) {
    vscode.window.setStatusBarMessage(l10n.t('That question has been answered.'), 5_000);
    return;
  }

  const prompt = l10n.t('What should Bread do instead? You can leave this empty.');
  const reason = action === 'reject' ? await vscode.window.showInputBox({ prompt }) : '';
  if (reason !== undefined) await parts.review.press(id, action, reason);
}

async function actOnChanges({ sessions, undo }: Parts, args: unknown[]): Promise<void> {
  const [id, turn, action] = v.parse(v.tuple([v.string(), v.string(), v.picklist(['diff', 'undo'])]), args);
  const told = await sessions.using(id, (session) => undo.act(session, turn, action));
  if (!told) return;
  const show =
    told.level === 'info' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  void show(withoutLinks(told.text));
}
