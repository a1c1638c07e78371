import { restoreFiles } from '../../src/core/session/turn-changes';

/** What /undo and /redo do, for a user who cancels at a conflict. */
export function restoreNext(session, direction: 'undo' | 'redo') {
  return restoreFiles(session, direction, { kind: 'next' }, async () => 'cancel');
}
