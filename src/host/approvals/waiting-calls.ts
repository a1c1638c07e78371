import { basename } from 'node:path';
import { l10n } from 'vscode';
import type { Sessions } from '../../core/session/sessions';
import type { ReviewAction } from '../../protocol';
import { showDiff } from '../changes/diff-editor';
import type { ReadOnlyDocuments } from '../read-only-documents';
import type { ApprovalDialogs } from './approval-dialogs';

/** The buttons of a waiting call, in the panel and in Chat. */
export class WaitingCalls {
  constructor(
    private readonly sessions: Sessions,
    private readonly dialogs: ApprovalDialogs,
    private readonly documents: ReadOnlyDocuments,
  ) {}

  /** Only a modal can approve anything but a change. */
  async press(approvalId: string, button: ReviewAction, reason?: string): Promise<void> {
    const waiting = this.sessions.findApproval(approvalId);
    if (!waiting) return;

    const { session, approval } = waiting;
    const { action } = approval;
    if (button === 'reject') {
      approval.answer({ choice: 'deny', reason: reason?.trim() });
    } else if (action.kind !== 'change') {
      if (approval.phase === 'card') this.dialogs.ask(approval, session.conversation.id);
    } else if (button === 'accept' || button === 'acceptAll') {
      if (button === 'acceptAll') await session.acceptEdits(true);
      approval.answer({ choice: 'allow' });
    } else {
      const files = action.files.map(({ target, before, after }) => ({ label: target.label, before, after }));
      const name = files.length === 1 ? basename(files[0]?.label ?? '') : approval.title;
      const close = await showDiff(this.documents, { title: l10n.t('{0} (Proposed Change)', name), files });
      approval.closed.addEventListener('abort', () => void close());
    }
  }
}
