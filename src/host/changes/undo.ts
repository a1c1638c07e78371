import { basename } from 'node:path';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Direction } from '../../core/conversation/entries';
import type { Session } from '../../core/session/session';
import { changedSince, filesOf, restoreFiles, type Selection } from '../../core/session/turn-changes';
import { clip } from '../../core/text/clip';
import { notice } from '../../core/transcript/notices';
import type { Conflict, Restored } from '../../core/undo/restore';
import type { Notice } from '../../protocol';
import type { ReadOnlyDocuments } from '../read-only-documents';
import { showDiff } from './diff-editor';

const MAX_NAMES_CHARACTERS = 200;

/** Undo, Redo and the review of a turn's changes, for the panel and Chat. Each says how it went. */
export class Undo {
  constructor(private readonly documents: ReadOnlyDocuments) {}

  /** Like an editor's undo: each time it goes one turn further back. */
  async restoreNext(session: Session, direction: Direction): Promise<Notice> {
    return describe(await this.restore(session, direction, { kind: 'next' }), direction);
  }

  /** `path` picks one of the turn's files. */
  async act(
    session: Session,
    turn: string,
    action: Direction | 'diff',
    path?: string,
  ): Promise<Notice | undefined> {
    if (!session.conversation.branch.some(({ id }) => id === turn)) {
      return notice('info', l10n.t('That turn is no longer part of the conversation.'));
    }
    if (action !== 'diff')
      return describe(await this.restore(session, action, { kind: 'turn', turn, path }), action);

    const chosen = filesOf(session, turn).filter(({ change }) => path === undefined || change.path === path);
    const files = await Promise.all(
      chosen.map(async (file) => ({ label: file.change.label, ...(await file.texts()) })),
    );
    await showDiff(this.documents, { title: l10n.t('{0} (Before ↔ After)', basename(path ?? '')), files });
    return undefined;
  }

  /** Before a branch starts after this entry, offers to put the files back too. False if the user cancels. */
  async offerBeforeRewind(session: Session, after: string | null): Promise<boolean> {
    const index = session.conversation.branch.findIndex(({ id }) => id === after);
    const count = index === -1 && after !== null ? 0 : changedSince(session.conversation, index + 1).length;
    if (count === 0) return true;

    // VS Code makes the first item the default, so it is the one that changes nothing.
    const [keep, undo] = [l10n.t('Keep Changes'), l10n.t('Undo Changes')];
    const detail = l10n.t(
      'Files changed since that message: {0}. The conversation so far is kept either way.',
      count,
    );
    const question = l10n.t('Undo the file changes too?');
    const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, keep, undo);
    if (answer !== undo) return answer === keep;

    const outcome = await this.restore(session, 'undo', { kind: 'since', entry: after });
    if (outcome === 'cancelled') return false;
    const { level, text } = describe(outcome, 'undo');
    if (level !== 'info') void vscode.window.showWarningMessage(text, { modal: true });
    else if (typeof outcome === 'object' && 'files' in outcome && outcome.files.length > 0)
      void this.offerRedo(session);
    return !(outcome instanceof Error);
  }

  /** The list of those changes, with its Redo, is about to leave the screen. */
  private async offerRedo(session: Session): Promise<void> {
    const redo = l10n.t('Redo');
    const message = l10n.t('The files were put back. Redo, or /redo, brings back all that was in them.');
    if ((await vscode.window.showInformationMessage(message, redo)) !== redo) return;
    await session.stop();
    showOutcome(await this.restoreNext(session, 'redo'));
  }

  restore(session: Session, direction: Direction, selection: Selection): Promise<Outcome> {
    return restoreFiles(session, direction, selection, (conflict) => this.ask(conflict)).catch(
      (error: unknown) => error as Error,
    );
  }

  /** Shows what a restore would replace, and asks. The diff closes with the question. */
  private async ask(conflict: Conflict): Promise<'overwrite' | 'skip' | 'cancel'> {
    const { label, direction, current, wanted } = conflict;
    const name = basename(label);
    const title =
      direction === 'undo' ? l10n.t('{0} (Now ↔ After Undo)', name) : l10n.t('{0} (Now ↔ After Redo)', name);
    const closeDiff = await showDiff(this.documents, { title, label, before: current, after: wanted });

    // VS Code makes the first item the default, and a space typed elsewhere presses it.
    const [keep, overwrite] = [l10n.t('Keep This File'), l10n.t('Overwrite')];
    const [message = '', ...details] = wordsFor(conflict);
    const detail = [...details, l10n.t('Cancel leaves every file as it is.')].join('\n\n');
    const answer = await vscode.window.showWarningMessage(message, { modal: true, detail }, keep, overwrite);

    await closeDiff();
    return answer === overwrite ? 'overwrite' : answer === keep ? 'skip' : 'cancel';
  }
}

type Outcome = Restored | 'nothing' | 'cancelled' | Error;

export function describe(outcome: Outcome, direction: Direction): Notice {
  const undo = direction === 'undo';
  if (outcome instanceof Error) return notice('warning', outcome.message);
  if (outcome === 'nothing') {
    return notice('info', undo ? l10n.t('There is nothing to undo.') : l10n.t('There is nothing to redo.'));
  }

  const { files, failed } = outcome === 'cancelled' ? { files: [], failed: [] } : outcome;
  const reasons = failed.map(({ label, reason }) => `${label}: ${reason}`).join('\n');
  if (reasons) return notice('warning', `${l10n.t('Some files could not be put back.')}\n${reasons}`);
  if (files.length === 0) return notice('info', l10n.t('No file was changed.'));

  const names = clip(files.map(({ label }) => label).join(', '), MAX_NAMES_CHARACTERS);
  return notice('info', undo ? l10n.t('Put back: {0}', names) : l10n.t('Changed again: {0}', names));
}

/** For where there is no panel to say it in. A modal, unlike a notification, makes no link of a file's name. */
export function showOutcome({ level, text }: Notice): void {
  if (level === 'info') vscode.window.setStatusBarMessage(text.replaceAll('$(', '\\$('), 5_000);
  else void vscode.window.showWarningMessage(text, { modal: true });
}

/** The question, then its details. */
function wordsFor({ outside, foreign, turns, direction, label }: Conflict): string[] {
  const named = turns.map((title) => `“${title}”`).join('\n');
  const promise =
    direction === 'undo'
      ? l10n.t('Overwrite changes it as the diff shows, and Redo brings back what is there now.')
      : l10n.t('Overwrite changes it as the diff shows, and Undo brings back what is there now.');

  if (outside) return [l10n.t('{0} is outside the workspace.', label), promise];
  const others = named
    ? [l10n.t('This also reverses, in this file, what was done or undone for:\n{0}', named)]
    : [];
  if (foreign)
    return [l10n.t('{0} has changes that this conversation did not make.', label), ...others, promise];
  return direction === 'undo'
    ? [l10n.t('A later turn changed {0} too.', label), ...others, promise]
    : [l10n.t('Another turn changed {0} too.', label), ...others, promise];
}
