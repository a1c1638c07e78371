import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Direction } from '../../core/conversation/entries';
import { turnAt } from '../../core/conversation/turns';
import type { Session } from '../../core/session/session';
import { changesOf, pending, restorableTurns, type TurnChanges } from '../../core/session/turn-changes';
import { clip } from '../../core/text/clip';
import { notice } from '../../core/transcript/notices';
import type { Notice } from '../../protocol';
import type { ReadOnlyDocuments } from '../read-only-documents';
import { askAboutConflict, showChange } from './change-views';

const MAX_NAMES_CHARACTERS = 200;

/** Undo, Redo and the diff of a turn's changes, for the panel and Chat. Each says how it went. */
export class Undo {
  constructor(private readonly documents: ReadOnlyDocuments) {}

  /** Like an editor's undo: each time it goes one turn further back. */
  async restoreNext(session: Session, direction: Direction): Promise<Notice> {
    const [next] = restorableTurns(session.conversation.branch, direction);
    if (next) return this.restore(session, next, direction);
    return notice(
      'info',
      direction === 'undo' ? l10n.t('There is nothing to undo.') : l10n.t('There is nothing to redo.'),
    );
  }

  /** `path` picks one of the turn's files. */
  async act(
    session: Session,
    turnId: string,
    action: Direction | 'diff',
    path?: string,
  ): Promise<Notice | undefined> {
    const { branch } = session.conversation;
    const index = branch.findIndex(({ id }) => id === turnId);
    const turn = index === -1 ? undefined : changesOf(branch, turnAt(branch, index));
    if (!turn) return notice('info', l10n.t('That turn is no longer part of the conversation.'));

    const changes = turn.changes.filter((change) => path === undefined || change.path === path);
    if (action !== 'diff') return this.restore(session, { ...turn, changes }, action);

    const items = changes.map((change) => ({ label: change.label, change }));
    const picked = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items);
    if (picked) await showChange(this.documents, session.snapshots, picked.change);
    return undefined;
  }

  /** Before a branch starts after this entry, offers to put the files back too. False if the user cancels. */
  async offerBeforeRewind(session: Session, after: string | null): Promise<boolean> {
    const { branch } = session.conversation;
    const index = branch.findIndex(({ id }) => id === after);
    const turns = index === -1 && after !== null ? [] : restorableTurns(branch, 'undo', index + 1);
    const files = new Set(turns.flatMap((turn) => pending(turn, 'undo')).map(({ path }) => path));
    if (files.size === 0) return true;

    // VS Code makes the first item the default, so it is the one that changes nothing.
    const [keep, undo] = [l10n.t('Keep Changes'), l10n.t('Undo Changes')];
    const detail = l10n.t(
      'Files changed since that message: {0}. The conversation so far is kept either way.',
      files.size,
    );
    const answer = await vscode.window.showWarningMessage(
      l10n.t('Undo the file changes too?'),
      { modal: true, detail },
      keep,
      undo,
    );
    if (answer !== undo) return answer === keep;

    for (const turn of turns) {
      const { level, text } = await this.restore(session, turn, 'undo');
      if (level !== 'info') void vscode.window.showWarningMessage(text, { modal: true });
    }
    return true;
  }

  private async restore(session: Session, turn: TurnChanges, direction: Direction): Promise<Notice> {
    const changes = pending(turn, direction);
    const { restored, failed } = await session.changeFiles(async (running) => {
      const done = await session.snapshots.restore(changes, direction, (conflict) =>
        askAboutConflict(this.documents, conflict),
      );
      const files = done.restored.map(({ path, label }) => ({ path, label }));
      if (files.length > 0) running.record({ type: 'restore', direction, turn: turn.turn, files });
      return done;
    });

    const reasons = failed.map(({ label, reason }) => `${label}: ${reason}`).join('\n');
    if (reasons) return notice('warning', `${l10n.t('Some files could not be put back.')}\n${reasons}`);
    if (restored.length === 0) return notice('info', l10n.t('No file was changed.'));

    const files = clip(restored.map(({ label }) => label).join(', '), MAX_NAMES_CHARACTERS);
    return notice(
      'info',
      direction === 'undo' ? l10n.t('Put back: {0}', files) : l10n.t('Changed again: {0}', files),
    );
  }
}
