import type { BreadAgent } from '../core/create-agent';
import type { ApprovalDialogs } from './approvals/approval-dialogs';
import type { Review } from './changes/review';
import type { Undo } from './changes/undo';
import type { Log } from './log';
import type { Models } from './models/models';
import type { ReadOnlyDocuments } from './read-only-documents';
import type { UserSettings } from './settings';

/** What the two faces, the panel and Chat, are built on. */
export interface Parts {
  agent: BreadAgent;
  models: Models;
  settings: UserSettings;
  dialogs: ApprovalDialogs;
  review: Review;
  undo: Undo;
  documents: ReadOnlyDocuments;
  log: Log;
}
