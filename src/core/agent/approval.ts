import type { Action } from './action';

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
