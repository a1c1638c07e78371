import * as vscode from 'vscode';
import { l10n } from 'vscode';

/**
 * Chat shows its own Stop only while its input is empty, and `@bread` stays in the input so that the next
 * message finds it. So there is a Stop in Chat's title bar and in the status bar while `work` lasts.
 */
export async function withStopButton<T>(work: () => Promise<T>): Promise<T> {
  const item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right);
  item.text = `$(stop-circle) ${l10n.t('Stop @bread')}`;
  item.command = 'bread.stopChat';
  item.show();
  count(1);
  try {
    return await work();
  } finally {
    item.dispose();
    count(-1);
  }
}

let working = 0;

function count(change: number) {
  working += change;
  void vscode.commands.executeCommand('setContext', 'bread.workingInChat', working > 0);
}
