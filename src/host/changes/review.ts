import { basename } from 'node:path';
import { l10n, window } from 'vscode';
import type { Sessions } from '../../core/session/sessions';
import type { ReviewAction } from '../../protocol';
import type { ApprovalDialogs } from '../approvals/approval-dialogs';
import type { ReadOnlyDocuments } from '../read-only-documents';
import { showDiff } from './diff-editor';

/** The buttons of a waiting call, in the panel and in Chat. */
export class Review {
  constructor(
    private readonly sessions: Sessions,
    private readonly dialogs: ApprovalDialogs,
    private readonly documents: ReadOnlyDocuments,
  ) {}

  isOpen(approvalId: string): boolean {
    return this.sessions.findApproval(approvalId) !== undefined;
  }

  /** Only a modal can approve a command or a read. */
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
      const items = action.files.map((file) => ({ label: file.target.label, file }));
      const picked = items.length === 1 ? items[0] : await window.showQuickPick(items);
      if (!picked) return;
      const title = l10n.t('{0} (Proposed Change)', basename(picked.label));
      const close = await showDiff(this.documents, { ...picked.file, label: picked.label, title });
      approval.closed.addEventListener('abort', () => void close());
    }
  }
}
