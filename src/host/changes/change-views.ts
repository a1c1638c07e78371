import { basename } from 'node:path';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { FileChange } from '../../core/conversation/file-change';
import type { Conflict } from '../../core/undo/restore';
import type { Snapshots } from '../../core/undo/snapshots';
import type { ReadOnlyDocuments } from '../read-only-documents';
import { showDiff } from './diff-editor';

/** Opens what a turn did to one file in the diff editor. Throws if its copies are gone. */
export async function showChange(
  documents: ReadOnlyDocuments,
  snapshots: Snapshots,
  change: FileChange,
): Promise<void> {
  const { before, after } = await snapshots.texts(change);
  const title = l10n.t('{0} (Before ↔ After)', basename(change.label));
  await showDiff(documents, { label: change.label, title, before, after });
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
  const closeDiff = await showDiff(documents, {
    label,
    title,
    before: conflict.current,
    after: conflict.wanted,
  });

  // VS Code makes the first item the default, and a space typed elsewhere presses it.
  const [keep, overwrite] = [l10n.t('Keep This File'), l10n.t('Overwrite')];
  const { message, detail } = wordsFor(conflict);
  const answer = await vscode.window.showWarningMessage(message, { modal: true, detail }, keep, overwrite);

  await closeDiff();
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
