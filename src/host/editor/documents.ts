// The core names files by their real paths; the editor names them as the user opened them.

import path from 'node:path';
import * as vscode from 'vscode';
import { realPath, within } from '../../core/files/paths';

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string; extensions?: string[] }[] };
}

/** Extensions start for these to offer previews and completion, and by default report nothing. */
const PROSE = ['plaintext', 'markdown'];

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

/** The extensions that start for a file's language. */
export function servicesOf(uri: vscode.Uri): vscode.Extension<unknown>[] {
  const language = languageOf(uri);
  if (PROSE.includes(language)) return [];
  return vscode.extensions.all.filter(({ packageJSON }) => {
    const { main, activationEvents = [], contributes } = packageJSON as Manifest;
    const defines = main !== undefined && contributes?.languages?.some(({ id }) => id === language);
    return activationEvents.includes(`onLanguage:${language}`) || defines;
  });
}

/** Most services only attend to files that have a tab, so one is opened behind the others for the while. */
export async function withTab<T>(uri: vscode.Uri, use: () => Promise<T>): Promise<T> {
  if (tabsOf(uri).length > 0) return use();

  await vscode.workspace.openTextDocument(uri);
  await vscode.commands.executeCommand('vscode.open', uri, {
    background: true,
    preserveFocus: true,
    preview: false,
  });
  try {
    return await use();
  } finally {
    if (!openDocument(uri)?.isDirty) await vscode.window.tabGroups.close(tabsOf(uri), true);
  }
}
