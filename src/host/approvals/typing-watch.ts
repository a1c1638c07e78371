import * as vscode from 'vscode';

/** Longer than the pause between two words. */
const QUIET_MS = 1500;

/** The input boxes of Source Control and Chat are documents too, though never the active editor's. */
const INPUT_SCHEMES = ['vscode-scm', 'chatSessionInput'];

/** Knows whether the user is typing. A modal takes the focus, and the next space would answer it. */
export class TypingWatch implements vscode.Disposable {
  private timer: NodeJS.Timeout | undefined;
  private readonly waiters: (() => void)[] = [];
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) this.note();
    }),
    vscode.workspace.onDidChangeTextDocument((event) => {
      if (isKeystroke(event)) this.note();
    }),
  );

  get typing(): boolean {
    return this.timer !== undefined;
  }

  note(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(), QUIET_MS);
  }

  end(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const wake of this.waiters.splice(0)) wake();
  }

  /** Resolves when the present spell of typing ends. */
  quiet(): Promise<void> {
    return this.typing ? new Promise((resolve) => this.waiters.push(resolve)) : Promise.resolve();
  }

  dispose(): void {
    this.listeners.dispose();
    clearTimeout(this.timer);
  }
}

/**
 * Backspace, Delete and Vim's keys are not reported as the keyboard's, so they are told by their size. A file
 * that reloads from disk and an output channel are never dirty, and the agent's edits are larger.
 */
function isKeystroke({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  const edited = document === vscode.window.activeTextEditor?.document && document.isDirty;
  const small = contentChanges.some(({ text, rangeLength }) => text.length + rangeLength === 1);
  return small && (edited || INPUT_SCHEMES.includes(document.uri.scheme));
}
