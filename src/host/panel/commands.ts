import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { TurnResult } from '../../core/session/session';
import { showHistory } from '../history/picker';
import { exportConversation, importConversation } from '../history/transfer';
import { attempt, type Panel } from './panel';
import { submit } from './submit';

/** What `bread.ask` resolves with. Other extensions rely on it. */
interface AskResult {
  status: 'done' | 'stopped' | 'failed';
  text: string;
}

export function registerPanelCommands(panel: Panel): vscode.Disposable {
  const { view, current, sessions } = panel;
  const register = (name: string, run: (argument: unknown) => unknown) =>
    vscode.commands.registerCommand(name, (argument: unknown) => attempt(panel, () => run(argument)));

  return vscode.Disposable.from(
    vscode.commands.registerCommand('bread.ask', (prompt: unknown) => ask(panel, prompt)),
    register('bread.open', () => view.reveal({ focus: true })),
    register('bread.stop', () => sessions.stopAll()),
    register('bread.newConversation', async () => {
      current.show();
      await view.reveal({ focus: true });
    }),
    register('bread.undo', async () => {
      const told = await panel.undo.restoreNext(current.session, 'undo');
      current.tell(told);
      if (told.level === 'info') vscode.window.setStatusBarMessage(told.text, 5_000);
      else await view.reveal({ focus: false });
    }),
    register('bread.continueInPanel', async (id) => {
      current.show(String(id));
      await view.reveal({ focus: true });
    }),
    register('bread.showHistory', () => showHistory(panel)),
    register('bread.exportConversation', () => exportConversation(panel)),
    register('bread.importConversation', () => importConversation(panel)),
  );
}

async function ask(panel: Panel, prompt: unknown): Promise<AskResult> {
  const text = prompt ?? (await vscode.window.showInputBox({ title: l10n.t('Ask Bread Agent') }));
  if (text === undefined) return { status: 'stopped', text: '' };
  if (typeof text !== 'string' || !text.trim()) {
    return {
      status: 'failed',
      text: l10n.t('bread.ask takes the message to send, as a string that is not empty.'),
    };
  }

  void panel.view.reveal({ focus: false });
  return submit(panel, { text, mentions: [] }).then(toAskResult, (error: unknown) => ({
    status: 'failed',
    text: (error as Error).message,
  }));
}

/** A paused turn has not finished, so it counts as stopped. */
function toAskResult({ ending, reply }: TurnResult): AskResult {
  switch (ending.status) {
    case 'failed':
      return { status: 'failed', text: ending.message };
    case 'paused':
      return { status: 'stopped', text: reply || ending.message };
    default:
      return { status: ending.status, text: reply };
  }
}
