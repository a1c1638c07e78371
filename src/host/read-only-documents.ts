import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

const SCHEME = 'bread-view';

/** Text that is shown in an editor or a diff but is no file. There is one instance, as it owns a scheme. */
export class ReadOnlyDocuments implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly registration = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      // A change of language closes the document and opens it again at once.
      if (uri.scheme === SCHEME) setTimeout(() => this.freeIfClosed(uri.query));
    }),
  );

  /**
   * An address to open once: the text is freed when its document closes. `name` is a file name or a
   * path, and gives the editor its title and language.
   */
  uri(name: string, text: string): vscode.Uri {
    const id = randomUUID();
    this.texts.set(id, text);
    return vscode.Uri.from({
      scheme: SCHEME,
      path: name.replace(/\\/g, '/').replace(/^\/*/, '/'),
      query: id,
    });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.texts.get(uri.query) ??
      vscode.l10n.t('This text is no longer kept. Open it again from Bread Agent.')
    );
  }

  dispose(): void {
    this.registration.dispose();
    this.texts.clear();
  }

  private freeIfClosed(id: string): void {
    if (!vscode.workspace.textDocuments.some(({ uri }) => uri.query === id)) this.texts.delete(id);
  }
}
