import { basename } from 'node:path';
import { l10n } from 'vscode';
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
    return this.find(approvalId) !== undefined;
  }

  /** Only a modal can approve a command or a read. */
  async press(approvalId: string, button: ReviewAction, reason?: string): Promise<void> {
    const waiting = this.find(approvalId);
    if (!waiting) return;

    const { session, approval } = waiting;
    const { action } = approval;
    if (button === 'reject') {
      approval.answer({ choice: 'deny', reason: reason?.trim() });
    } else if (action.kind !== 'change') {
      if (approval.phase === 'card') this.dialogs.ask(approval, session.conversation.id);
    } else if (button === 'accept' || button === 'acceptAll') {
      session.acceptsEdits ||= button === 'acceptAll';
      approval.answer({ choice: 'allow' });
    } else {
      const { label } = action.target;
      const title = l10n.t('{0} (Proposed Change)', basename(label));
      const close = await showDiff(this.documents, { ...action, label, title });
      approval.closed.addEventListener('abort', () => void close());
    }
  }

  private find(approvalId: string) {
    for (const session of this.sessions.all) {
      const activity = session.live?.activity;
      const approval = activity?.kind === 'calling' ? activity.approval : undefined;
      if (approval?.id === approvalId) return { session, approval };
    }
    return undefined;
  }
}
