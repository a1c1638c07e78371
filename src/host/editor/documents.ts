// The core names files by their real paths; the editor names them as the user opened them.

import path from 'node:path';
import * as vscode from 'vscode';
import { realPath, within } from '../../core/files/paths';

interface Manifest {
  contributes?: { languages?: { id: string; extensions?: string[] }[] };
}

/** Settings and language services only know a file under its workspace folder's own spelling. */
export function uriOf(file: string): vscode.Uri {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const relative = within(uri.fsPath, file) ?? within(realPath(uri.fsPath), file);
    if (relative !== undefined) return vscode.Uri.joinPath(uri, relative);
  }
  return vscode.Uri.file(file);
}

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

/** For a file that is not open, going by its extension. */
export function languageOf(uri: vscode.Uri): string {
  const suffix = path.extname(uri.fsPath).toLowerCase();
  const declared = () =>
    vscode.extensions.all
      .flatMap((extension) => (extension.packageJSON as Manifest).contributes?.languages ?? [])
      .find(({ extensions }) => extensions?.includes(suffix));
  return openDocument(uri)?.languageId ?? declared()?.id ?? 'plaintext';
}
