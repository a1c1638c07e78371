import type { Sessions } from '../core/session/sessions';
import type { Jobs } from '../core/shell/jobs';
import type { ApprovalDialogs } from './approvals/approval-dialogs';
import type { CommandRules } from './approvals/command-rules';
import type { Review } from './changes/review';
import type { Undo } from './changes/undo';
import type { Log } from './log';
import type { Models } from './models/models';
import type { ReadOnlyDocuments } from './read-only-documents';
import type { Settings } from './settings';
import type { Toolbox } from './toolbox';

/** What the two faces, the panel and Chat, are built on. */
export interface Parts {
  sessions: Sessions;
  models: Models;
  settings: Settings;
  rules: CommandRules;
  jobs: Jobs;
  toolbox: () => Promise<Toolbox>;
  dialogs: ApprovalDialogs;
  review: Review;
  undo: Undo;
  documents: ReadOnlyDocuments;
  log: Log;
}
