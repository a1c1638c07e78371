import type { FileFinder } from '../core/files/file-finder';
import type { Sessions } from '../core/session/sessions';
import type { Judge } from '../core/shell/judge/judge';
import type { ApprovalDialogs } from './approvals/approval-dialogs';
import type { CommandRules } from './approvals/command-rules';
import type { Review } from './changes/review';
import type { Undo } from './changes/undo';
import type { Log } from './log';
import type { Models } from './models/models';
import type { ReadOnlyDocuments } from './read-only-documents';
import type { Settings } from './settings';
import type { ShellFeature } from './terminal/shell-feature';

/** What the two faces, the panel and Chat, are built on. */
export interface Parts {
  sessions: Sessions;
  models: Models;
  settings: Settings;
  rules: CommandRules;
  judge: Judge;
  shell: ShellFeature;
  finder: FileFinder;
  dialogs: ApprovalDialogs;
  review: Review;
  undo: Undo;
  documents: ReadOnlyDocuments;
  log: Log;
}
