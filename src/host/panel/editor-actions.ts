// What a click in a reply does in the editor.
import fs from 'node:fs';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Parts } from '../parts';

/** Models often cite a file by its name alone, so a path that leads nowhere is looked up by its end. */
export async function openFile({ agent }: Parts, path: string, line: number | undefined): Promise<void> {
  const { workspace, finder } = agent;
  const named = (await workspace.resolve(path)).path;
  const found = fs.existsSync(named)
    ? named
    : (await finder.findFiles(path, 20)).find((each) => each.path.endsWith(`/${path}`))?.path;
  if (!found) throw new Error(l10n.t('There is no file {0} in this workspace.', path));

  const uri = vscode.Uri.file((await workspace.resolve(found)).path);
  if (fs.statSync(uri.fsPath).isDirectory()) return vscode.commands.executeCommand('revealInExplorer', uri);
  const selection = line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}

export async function insertCode(text: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error(l10n.t('Open a file and put the cursor where the code should go.'));
  await editor.edit((edit) => edit.replace(editor.selection, text));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}
