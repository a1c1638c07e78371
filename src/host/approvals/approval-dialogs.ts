import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { CommandAction, ReadAction } from '../../core/agent/action';
import type { Approval } from '../../core/agent/approval';
import { commandQuestion, markHidden, readQuestion } from '../../core/shell/judge/question';
import type { ReadOnlyDocuments } from '../read-only-documents';
import type { CommandRules } from './command-rules';
import { TypingWatch } from './typing-watch';

interface Parts {
  rules: CommandRules;
  documents: ReadOnlyDocuments;
  /** The labels of the files with unsaved changes. */
  unsaved: () => readonly string[];
  /** Called just before a modal takes the focus. What it returns is called to give the focus back. */
  restoreFocus: () => () => void;
}

type Button = vscode.MessageItem &
  (
    | { choice: 'deny' | 'allow' | 'stop' }
    | { choice: 'always'; rule: string }
    | { choice: 'view'; command: string }
  );

/** Asks about commands and reads in modal dialogs: one at a time, and never while the user types. */
export class ApprovalDialogs implements vscode.Disposable {
  private readonly watch = new TypingWatch();
  private readonly waiting = new Set<Approval>();
  private queue = Promise.resolve();

  constructor(private readonly parts: Parts) {}

  /** Does nothing for a change, or for an approval that is already being asked. */
  ask(approval: Approval, conversationId: string): void {
    const { action } = approval;
    if (action.kind === 'change' || this.waiting.has(approval)) return;

    this.waiting.add(approval);
    this.queue = this.queue
      .then(() => this.converse(approval, action, conversationId))
      .catch((error: unknown) => {
        // The card can ask again.
        if (isOpen(approval)) approval.setPhase('card');
        void vscode.window.showErrorMessage(
          l10n.t('Bread Agent could not finish asking: {0}', String(error)),
        );
      })
      .finally(() => this.waiting.delete(approval));
  }

  noteTyping(): void {
    this.watch.note();
  }

  noteSent(): void {
    this.watch.end();
  }

  dispose(): void {
    this.watch.dispose();
  }

  private async converse(approval: Approval, action: CommandAction | ReadAction, conversationId: string) {
    while (isOpen(approval)) {
      if (this.watch.typing) {
        approval.setPhase('held');
        await this.watch.quiet();
        continue;
      }

      approval.setPhase('dialog');
      const giveFocusBack = this.parts.restoreFocus();
      const button = await this.show(action);

      // Code cannot dismiss a modal, so the turn may have been stopped behind it.
      if (isOpen(approval)) {
        if (button.choice === 'view') return this.view(approval, button.command);
        if (button.choice !== 'always') approval.answer({ choice: button.choice });
        else if (await this.addRule(approval, button.rule, conversationId))
          approval.answer({ choice: 'allow' });
      }
      giveFocusBack();
    }
  }

  private async show(action: CommandAction | ReadAction): Promise<Button> {
    const { message, detail, long } =
      action.kind === 'command' ? commandQuestion(action, this.parts.unsaved()) : readQuestion(action);

    // VS Code makes the first item the default, and a space typed elsewhere presses it.
    const buttons: Button[] = [
      { choice: 'deny', title: l10n.t('Deny') },
      { choice: 'allow', title: action.kind === 'command' ? l10n.t('Run') : l10n.t('Read') },
    ];
    if (action.kind === 'command') {
      const { judgement, command } = action;
      const rule = judgement.verdict === 'ask' ? judgement.rule : undefined;
      if (rule) buttons.push({ choice: 'always', title: l10n.t('Always Allow…'), rule });
      if (long) buttons.push({ choice: 'view', title: l10n.t('View…'), command });
    }
    const stop: Button = { choice: 'stop', title: l10n.t('Stop'), isCloseAffordance: true };
    return (
      (await vscode.window.showWarningMessage(message, { modal: true, detail }, ...buttons, stop)) ?? stop
    );
  }

  private async view(approval: Approval, command: string): Promise<void> {
    approval.setPhase('card');
    const name = process.platform === 'win32' ? 'command.ps1' : 'command.sh';
    await vscode.window.showTextDocument(this.parts.documents.uri(name, markHidden(command)));
  }

  /** False if the user backs out, or the turn is stopped meanwhile. */
  private async addRule(approval: Approval, words: string, conversationId: string): Promise<boolean> {
    const scopes = [
      {
        label: l10n.t('In this conversation'),
        rule: { words, scope: 'conversation', conversationId } as const,
      },
      { label: l10n.t('In this workspace'), rule: { words, scope: 'workspace' } as const },
    ];
    const options = {
      title: l10n.t('Always allow commands that start with "{0}"', words),
      placeHolder: l10n.t('They will run without asking, with whatever code they start.'),
      ignoreFocusOut: true,
    };

    const cancellation = new vscode.CancellationTokenSource();
    approval.closed.addEventListener('abort', () => cancellation.cancel());
    const picked = await vscode.window.showQuickPick(scopes, options, cancellation.token);
    cancellation.dispose();
    if (!picked || !isOpen(approval)) return false;

    await this.parts.rules.add(picked.rule);
    return true;
  }
}

const isOpen = (approval: Approval): boolean => !approval.closed.aborted;
