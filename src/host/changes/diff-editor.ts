import * as vscode from 'vscode';
import type { ReadOnlyDocuments } from '../read-only-documents';

/** Opens two texts in the diff editor under the file's real name. Returns the function that closes it. */
export async function showDiff(
  documents: ReadOnlyDocuments,
  { label, title, before, after }: { label: string; title: string; before: string; after: string },
): Promise<() => Promise<void>> {
  const right = documents.uri(label, after);
  await vscode.commands.executeCommand('vscode.diff', documents.uri(label, before), right, title, {
    preview: true,
  });

  return async () => {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.query === right.query,
      );
    await vscode.window.tabGroups.close(tabs, true);
  };
}
