import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { History } from '../../core/conversation/history';

/** False if the user gave no name. */
export async function askForName(history: History, id: string): Promise<boolean> {
  const name = await vscode.window.showInputBox({
    title: l10n.t('Name the conversation'),
    value: history.title(id),
  });
  if (name?.trim()) history.rename(id, name);
  return Boolean(name?.trim());
}
