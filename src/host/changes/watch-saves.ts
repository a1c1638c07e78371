import * as vscode from 'vscode';
import { realPath } from '../../core/files/links';

/** Tells of each path that the user writes through the editor, with links followed. */
export function watchSaves(listener: (path: string) => void): vscode.Disposable {
  const tell = (...uris: vscode.Uri[]) => {
    for (const uri of uris) if (uri.scheme === 'file') listener(realPath(uri.fsPath));
  };
  const { workspace } = vscode;

  // The bytes reach the disk between "will" and "did", and a command may start or end just then.
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => tell(document.uri)),
    workspace.onDidSaveTextDocument(({ uri }) => tell(uri)),
    workspace.onDidSaveNotebookDocument(({ uri }) => tell(uri)),
    workspace.onDidCreateFiles(({ files }) => tell(...files)),
    workspace.onDidDeleteFiles(({ files }) => tell(...files)),
    workspace.onDidRenameFiles(({ files }) =>
      tell(...files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
    ),
  );
}
