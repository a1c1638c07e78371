import * as vscode from 'vscode';
import type { Editor, Problem } from '../../core/files/editor';
import type { EncodingSettings } from '../../core/files/encoding';
import { realPath } from '../../core/files/paths';
import { narrowest } from '../../core/files/replacement';
import { LINE_END } from '../../core/text/lines';
import { languageOf, openDocument, uriOf } from './documents';
import { VsCodeLanguages } from './language-services';
import { Reports } from './reports';

/** What VS Code knows about files. Nothing here moves the focus or saves a document. */
export class VsCodeEditor implements Editor, vscode.Disposable {
  readonly languages = new VsCodeLanguages();
  private readonly reports = new Reports();

  unsavedPaths(): string[] {
    return dirtyDocuments().map(({ uri }) => realPath(uri.fsPath));
  }

  unsavedText(path: string): string | undefined {
    return dirtyDocument(path)?.getText();
  }

  unsavedNotebooks(): string[] {
    return vscode.workspace.notebookDocuments
      .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
      .map(({ uri }) => realPath(uri.fsPath));
  }

  async editUnsaved(path: string, text: string): Promise<void> {
    const document = dirtyDocument(path);
    if (!document) throw new Error('it has been saved or closed meanwhile');

    // The smallest range leaves the user's cursor and folds where they are.
    const ending = document.eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n';
    const change = narrowest(0, document.getText(), text.replace(LINE_END, ending));
    const range = new vscode.Range(document.positionAt(change.start), document.positionAt(change.end));
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, range, change.text);
    if (!(await vscode.workspace.applyEdit(edit))) throw new Error('the user was typing in it');
  }

  encodings(path: string): EncodingSettings {
    const uri = uriOf(path);
    const settings = vscode.workspace.getConfiguration('files', { uri, languageId: languageOf(uri) });
    // "Reopen with Encoding" is the user's word on this one file.
    const open = dirtyDocument(path) ?? openDocument(uri);
    const own = open && (open.isDirty || !open.encoding.startsWith('utf')) ? open.encoding : undefined;
    return {
      preferred: own ?? settings.get('encoding', 'utf8'),
      candidates: settings.get('candidateGuessEncodings', []),
      language: vscode.env.language,
    };
  }

  excludes(root: string): string[] {
    const settings = vscode.workspace.getConfiguration(undefined, uriOf(root));
    const globs = { ...settings.get<object>('files.exclude'), ...settings.get<object>('search.exclude') };
    return Object.entries(globs).flatMap(([glob, excluded]) => (excluded === true ? [glob] : []));
  }

  problems(): Problem[] {
    return vscode.languages
      .getDiagnostics()
      .flatMap(([uri, diagnostics]) =>
        uri.scheme === 'file' && diagnostics.length > 0 ? toProblems(realPath(uri.fsPath), diagnostics) : [],
      );
  }

  async check(path: string, signal: AbortSignal): Promise<Problem[] | undefined> {
    const { checked, diagnostics } = await this.reports.check(uriOf(path), signal);
    const problems = toProblems(path, diagnostics);
    return checked || problems.length > 0 ? problems : undefined;
  }

  awaitReport(path: string, signal: AbortSignal): Promise<void> {
    this.languages.noteChange();
    return this.reports.awaitReport(uriOf(path), signal);
  }

  dispose(): void {
    this.reports.dispose();
  }
}

function dirtyDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
}

function dirtyDocument(path: string): vscode.TextDocument | undefined {
  return dirtyDocuments().find(({ uri }) => realPath(uri.fsPath) === path);
}

function toProblems(path: string, diagnostics: readonly vscode.Diagnostic[]): Problem[] {
  return diagnostics
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, severity, message }) => ({
      path,
      line: range.start.line + 1,
      severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
      message,
    }));
}
