import * as vscode from 'vscode';
import { realPath } from '../../core/files/paths';

/** Tells of each path that the user writes through the editor, with links followed. */
export function watchSaves(listener: (path: string, phase: 'before' | 'after') => void): vscode.Disposable {
  const tell = (phase: 'before' | 'after', uris: readonly vscode.Uri[]) => {
    for (const uri of uris) if (uri.scheme === 'file') listener(realPath(uri.fsPath), phase);
  };
  const { workspace } = vscode;

  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => tell('before', [document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => tell('after', [uri])),
    workspace.onWillSaveNotebookDocument(({ notebook }) => tell('before', [notebook.uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => tell('after', [uri])),
    workspace.onDidCreateFiles(({ files }) => tell('after', files)),
    workspace.onDidDeleteFiles(({ files }) => tell('after', files)),
    workspace.onDidRenameFiles(({ files }) =>
      tell(
        'after',
        files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]),
      ),
    ),
  );
}
