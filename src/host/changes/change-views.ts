import { basename } from 'node:path';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { FileChange } from '../../core/conversation/file-change';
import type { Conflict } from '../../core/undo/restore';
import type { Snapshots } from '../../core/undo/snapshots';
import type { ReadOnlyDocuments } from '../read-only-documents';

/** Opens what a turn did to one file in the diff editor. Throws if its copies are gone. */
export async function showChange(
  documents: ReadOnlyDocuments,
  snapshots: Snapshots,
  change: FileChange,
): Promise<void> {
  const { before, after } = await snapshots.texts(change);
  const title = l10n.t('{0} (Before ↔ After)', basename(change.label));
  await openDiff(documents.uri(change.label, before), documents.uri(change.label, after), title);
}

/** Shows what a restore would replace, and asks. The diff closes with the question. */
export async function askAboutConflict(
  documents: ReadOnlyDocuments,
  conflict: Conflict,
): Promise<'overwrite' | 'skip' | 'cancel'> {
  const { label, direction } = conflict;
  const name = basename(label);
  const title =
    direction === 'undo' ? l10n.t('{0} (Now ↔ After Undo)', name) : l10n.t('{0} (Now ↔ After Redo)', name);
  const wanted = documents.uri(label, conflict.wanted);
  await openDiff(documents.uri(label, conflict.current), wanted, title);

  // VS Code makes the first item the default, and a space typed elsewhere presses it.
  const [keep, overwrite] = [l10n.t('Keep This File'), l10n.t('Overwrite')];
  const { message, detail } = wordsFor(conflict);
  const answer = await vscode.window.showWarningMessage(message, { modal: true, detail }, keep, overwrite);

  await closeDiff(wanted);
  return answer === overwrite ? 'overwrite' : answer === keep ? 'skip' : 'cancel';
}

function wordsFor({ reason, direction, label }: Conflict): { message: string; detail: string } {
  if (reason === 'outside') {
    return {
      message: l10n.t('{0} is outside the workspace.', label),
      detail: l10n.t('Overwrite changes it as the diff shows. Cancel leaves every file as it is.'),
    };
  }
  return {
    message: l10n.t('{0} has changes that Bread Agent did not make.', label),
    detail:
      direction === 'undo'
        ? l10n.t(
            'Overwrite replaces them as the diff shows, and Redo brings them back. Cancel leaves every file as it is.',
          )
        : l10n.t(
            'Overwrite replaces them as the diff shows, and Undo brings them back. Cancel leaves every file as it is.',
          ),
  };
}

async function openDiff(left: vscode.Uri, right: vscode.Uri, title: string): Promise<void> {
  await vscode.commands.executeCommand('vscode.diff', left, right, title, { preview: true });
}

async function closeDiff(right: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(
      ({ input }) =>
        input instanceof vscode.TabInputTextDiff && input.modified.toString() === right.toString(),
    );
  await vscode.window.tabGroups.close(tabs, true);
}
