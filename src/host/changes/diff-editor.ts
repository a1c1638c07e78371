import * as vscode from 'vscode';
import type { ReadOnlyDocuments } from '../read-only-documents';

interface Texts {
  label: string;
  before: string;
  after: string;
}

/** A file that was created or deleted has one side. */
export interface Sides {
  name: vscode.Uri;
  before: vscode.Uri | undefined;
  after: vscode.Uri | undefined;
}

/** One file in the diff editor, or several in the multi-file diff. */
export async function openDiff(
  title: string,
  files: readonly Sides[],
  options: vscode.TextDocumentShowOptions = {},
) {
  const [{ before, after } = {}] = files;
  if (files.length === 1 && before && after) {
    await vscode.commands.executeCommand('vscode.diff', before, after, title, { preview: true, ...options });
  } else {
    const list = files.map(({ name, before, after }) => [name, before, after]);
    await vscode.commands.executeCommand('vscode.changes', title, list);
  }
}

/**
 * Shows what a question is about, under the files' real names. One file leaves the focus where the question is.
 * Returns the function that closes it.
 */
export async function showDiff(
  documents: ReadOnlyDocuments,
  { title, ...shown }: { title: string } & (Texts | { files: readonly Texts[] }),
): Promise<() => Promise<void>> {
  const sides = ('files' in shown ? shown.files : [shown]).map(({ label, before, after }) => {
    const name = documents.uri(label, after);
    return { name, before: documents.uri(label, before), after: name };
  });
  await openDiff(title, sides, { preserveFocus: true });

  // A multi-file diff has no type of tab in the stable API, and its label adds a count to the title.
  return () =>
    closeTabs(({ input, label }) =>
      input instanceof vscode.TabInputTextDiff
        ? input.modified.query === sides[0]?.name.query
        : sides.length > 1 && label.startsWith(title),
    );
}

export async function closeTabs(matches: (tab: vscode.Tab) => boolean): Promise<void> {
  const { tabGroups } = vscode.window;
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(matches), true);
}
