// "Ask Bread" on the editor's and the explorer's menus, and "Fix with Bread" on a diagnostic.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import { MAX_MENTIONS } from '../../protocol';
import { mentionAt } from '../mentions';
import { attempt, type Panel } from './panel';
import { submit } from './submit';

/** Lines on each side of a problem, so that the model often needs no read of its own. */
const SURROUNDING_LINES = 15;

export function registerEditorMenus(panel: Panel): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand('bread.askAbout', (clicked: unknown, selected: unknown) =>
      attempt(panel, () => askAbout(panel, clicked, selected)),
    ),
    vscode.commands.registerCommand('bread.fix', (uri: vscode.Uri, problems: vscode.Diagnostic[]) =>
      attempt(panel, () => fix(panel, uri, problems)),
    ),
    vscode.languages.registerCodeActionsProvider(
      { scheme: 'file' },
      { provideCodeActions: ({ uri }, _range, { diagnostics }) => fixActions(uri, diagnostics) },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}

/** The explorer passes its whole selection second. The editor passes its file, and a key binding nothing. */
async function askAbout({ view, agent }: Panel, clicked: unknown, selected: unknown) {
  const { workspace } = agent;
  const editor = Array.isArray(selected) ? undefined : vscode.window.activeTextEditor;
  const candidates: unknown[] = Array.isArray(selected) ? selected : [clicked ?? editor?.document.uri];
  const uris = candidates
    .filter((uri) => uri instanceof vscode.Uri)
    .filter(({ scheme }) => scheme === 'file');

  const selectionIn = (uri: vscode.Uri) =>
    editor?.document.uri.fsPath === uri.fsPath ? editor.selection : undefined;
  const mentions = uris.slice(0, MAX_MENTIONS).map((uri) => mentionAt(workspace, uri, selectionIn(uri)));
  view.addToDraft({ text: '', mentions: await Promise.all(mentions) });
  await view.reveal({ focus: true });
}

function fixActions(uri: vscode.Uri, diagnostics: readonly vscode.Diagnostic[]): vscode.CodeAction[] {
  const problems = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
  if (problems.length === 0) return [];

  const action = new vscode.CodeAction(l10n.t('Fix with Bread'), vscode.CodeActionKind.QuickFix);
  action.diagnostics = problems;
  action.command = { title: action.title, command: 'bread.fix', arguments: [uri, problems] };
  return [action];
}

async function fix(panel: Panel, uri: vscode.Uri, problems: vscode.Diagnostic[]) {
  const path = panel.agent.workspace.label(uri.fsPath);
  const lines = problems.map(({ range }) => range.start.line + 1);
  const list = problems.map(({ range, message }) => `${path}:${range.start.line + 1}: ${message}`);
  const around: [number, number] = [
    Math.max(1, Math.min(...lines) - SURROUNDING_LINES),
    Math.max(...lines) + SURROUNDING_LINES,
  ];

  await panel.view.reveal({ focus: false });
  await submit(panel, {
    text: [l10n.t('Fix this:'), ...list].join('\n'),
    mentions: [{ kind: 'file', path, lines: around }],
  });
}
