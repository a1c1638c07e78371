import { newId } from '../conversation/entries';
import type { Action } from './action';
import type { Turn } from './turn';

export type Answer = { choice: 'allow' } | { choice: 'deny'; reason?: string } | { choice: 'stop' };

/** Where the question stands: held back while the user types, in a modal, or left on its card. */
export type ApprovalPhase = 'held' | 'dialog' | 'card';

/** A question for the user. Any face may answer it; the first answer counts, and none after Stop. */
export interface Approval {
  /** Cannot be guessed. */
  readonly id: string;
  readonly action: Exclude<Action, { kind: 'none' }>;
  /** Aborts once the question is answered or its turn is stopped. */
  readonly closed: AbortSignal;
  readonly phase: ApprovalPhase;
  setPhase(phase: ApprovalPhase): void;
  answer(answer: Answer): void;
}

/** Puts the question to every face, and waits. Stopping the turn answers it with `stop`. */
export function askUser(turn: Turn, action: Approval['action']): Promise<Answer> {
  return new Promise((resolve) => {
    const closed = new AbortController();
    let phase: ApprovalPhase = action.kind === 'change' ? 'card' : 'dialog';

    const approval: Approval = {
      id: newId(),
      action,
      closed: closed.signal,
      get phase() {
        return phase;
      },
      setPhase(next) {
        phase = next;
        turn.emit({ type: 'approvalChanged' });
      },
      answer(answer) {
        if (closed.signal.aborted) return;
        closed.abort();
        resolve(answer);
        turn.emit({ type: 'approvalChanged' });
      },
    };

    turn.signal.throwIfAborted();
    turn.signal.addEventListener('abort', () => approval.answer({ choice: 'stop' }), {
      signal: closed.signal,
    });
    turn.emit({ type: 'approval', approval });
  });
}
