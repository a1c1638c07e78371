import * as vscode from 'vscode';
import type { ReadOnlyDocuments } from '../read-only-documents';

interface Texts {
  label: string;
  before: string;
  after: string;
}

/**
 * Opens texts in the diff editor under their real names, and several in the multi-file diff. The focus stays where
 * the question is. Returns the function that closes it.
 */
export async function showDiff(
  documents: ReadOnlyDocuments,
  { title, ...shown }: { title: string } & (Texts | { files: readonly Texts[] }),
): Promise<() => Promise<void>> {
  const sides = ('files' in shown ? shown.files : [shown]).map(({ label, before, after }) => {
    const right = documents.uri(label, after);
    return [right, documents.uri(label, before), right] as const;
  });
  const [only, second] = sides;
  if (only && !second) {
    const options = { preview: true, preserveFocus: true };
    await vscode.commands.executeCommand('vscode.diff', only[1], only[2], title, options);
  } else {
    await vscode.commands.executeCommand('vscode.changes', title, sides);
  }

  // A multi-file diff has no type of tab in the stable API, and its label adds a count to the title.
  const isOurs = ({ input, label }: vscode.Tab) =>
    input instanceof vscode.TabInputTextDiff
      ? input.modified.query === only?.[0].query
      : second && label.startsWith(title);
  return async () => {
    const { tabGroups } = vscode.window;
    await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(isOurs), true);
  };
}
