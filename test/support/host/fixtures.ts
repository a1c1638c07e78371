// What an in-host test sets up. Each is put back when the test ends.
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { removeFolder, writeFiles, type Files } from '../editor/folders';
import { startModelServer, type ModelServerOptions } from '../model-server';
import { onTestFinished } from './runner';

/** Changes a user setting, such as `bread.edits`. */
export async function useSetting(name: string, value: unknown) {
  const update = (next: unknown) => vscode.workspace.getConfiguration().update(name, next, true);
  const before = vscode.workspace.getConfiguration().inspect(name)?.globalValue;
  onTestFinished(() => update(before));
  await update(value);
}

/** A scripted server that the extension talks to. */
export async function useModel(options?: ModelServerOptions) {
  const model = await startModelServer(options);
  onTestFinished(model.close);
  await useSetting('bread.baseUrl', model.url);
  return model;
}

/** Writes files in the open workspace, and returns its path. Afterwards it is empty, with no editor open. */
export function useFiles(files: Files) {
  const workspace = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  onTestFinished(async () => {
    for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await vscode.window.showTextDocument(document);
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    }
    await vscode.commands.executeCommand('workbench.action.closeAllEditors');
    for (const name of fs.readdirSync(workspace)) removeFolder(path.join(workspace, name));
  });
  return writeFiles(workspace, files);
}
