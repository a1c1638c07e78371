// Export and import.
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import { toMarkdown } from '../../core/conversation/markdown';
import { notice } from '../../core/transcript/notices';
import type { Panel } from '../panel/panel';

export async function exportConversation({ current, agent }: Panel): Promise<void> {
  const { history, workspace } = agent;
  const { conversation } = current.session;
  if (conversation.branch.length === 0) throw new Error(l10n.t('There is nothing to export yet.'));

  const formats = [
    { label: 'Markdown', description: l10n.t('For people to read'), extension: 'md' },
    { label: 'JSON Lines', description: l10n.t('Every version, to import again'), extension: 'jsonl' },
  ];
  const format = await vscode.window.showQuickPick(formats, { title: l10n.t('Export Conversation') });
  if (!format) return;

  const title = history.title(conversation.id);
  const name = title.replace(/[^\p{L}\p{N}]+/gu, '-').replace(/^-|-$/g, '') || 'conversation';
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.file(
      path.join(workspace.roots[0]?.path ?? os.homedir(), `${name}.${format.extension}`),
    ),
    filters: { [format.label]: [format.extension] },
  });
  if (!target) return;

  const text =
    format.extension === 'md' ? toMarkdown(title, conversation.branch) : history.export(conversation);
  await vscode.workspace.fs.writeFile(target, Buffer.from(text));
  current.tell(notice('info', l10n.t('Exported to {0}.', target.fsPath)));
}

export async function importConversation({ current, agent, view }: Panel): Promise<void> {
  const [source] = (await vscode.window.showOpenDialog({ filters: { 'JSON Lines': ['jsonl'] } })) ?? [];
  if (!source) return;
  current.show(await agent.history.import(source.fsPath));
  await view.reveal({ focus: true });
}
