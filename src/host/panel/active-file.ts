import * as vscode from 'vscode';
import { isSecret } from '../../core/files/secrets';
import type { Workspace } from '../../core/files/workspace';
import { fileMention, type FileMention } from '../mentions';

/** Dragging a selection fires an event for every character. */
const SETTLE_MS = 100;

/** It goes with a message unasked, so it is never a file that the gate would ask about. */
export function activeFile(workspace: Workspace): FileMention | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== 'file') return undefined;

  const { uri } = editor.document;
  const harmless = workspace.rootOf(uri.fsPath) && !isSecret(uri.fsPath);
  return harmless ? fileMention(workspace, uri, editor.selection) : undefined;
}

export function onActiveFileChange(listener: () => void): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  let selected = false;
  const settle = () => {
    clearTimeout(timer);
    timer = setTimeout(listener, SETTLE_MS);
  };

  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => {
      selected = true;
      settle();
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      // Typing moves the cursor and selects nothing, which changes no chip.
      if (selected || !textEditor.selection.isEmpty) settle();
      selected = !textEditor.selection.isEmpty;
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
