import { pending, restorableTurns } from '../../src/core/session/turn-changes';

/** What /undo and /redo do, for a user who cancels at a conflict. */
export function restoreNext(session, direction: 'undo' | 'redo') {
  const [turn] = restorableTurns(session.conversation.branch, direction);
  return session.changeFiles(async (running) => {
    const { restored } = await session.snapshots.restore(
      pending(turn, direction),
      direction,
      async () => 'cancel',
    );
    running.record({ type: 'restore', direction, turn: turn.turn, files: restored });
  });
}
