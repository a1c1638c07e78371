// Places in the editor, as attachments to a message.
import fs from 'node:fs/promises';
import type * as vscode from 'vscode';
import type { Workspace } from '../core/files/workspace';
import type { Mention } from '../protocol';

export type FileMention = Extract<Mention, { kind: 'file' }>;

export function fileMention(workspace: Workspace, uri: vscode.Uri, range?: vscode.Range): FileMention {
  const path = workspace.label(uri.fsPath);
  if (!range || range.isEmpty) return { kind: 'file', path };

  // Selecting whole lines leaves the cursor at the start of the next one.
  const { start, end } = range;
  return { kind: 'file', path, lines: [start.line + 1, end.character === 0 ? end.line : end.line + 1] };
}

/** For a place that may be a folder. */
export async function mentionAt(
  workspace: Workspace,
  uri: vscode.Uri,
  range?: vscode.Range,
): Promise<Mention> {
  const stats = await fs.stat(uri.fsPath).catch(() => undefined);
  return stats?.isDirectory()
    ? { kind: 'folder', path: workspace.label(uri.fsPath) }
    : fileMention(workspace, uri, range);
}
