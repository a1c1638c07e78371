import { ModelError } from '../agent/model';
import type { Ending } from '../conversation/entries';
import { SaveError } from '../conversation/log-file';

export interface TurnResult {
  ending: Ending;
  /** The text of the last reply. */
  reply: string;
  /** False when nothing reached the log. The face then gives the message back, and shows the failure. */
  recorded: boolean;
}

export const UNSENT: TurnResult = { ending: { status: 'stopped' }, reply: '', recorded: false };

export function endingFor(error: unknown, signal: AbortSignal): Ending {
  if (signal.aborted && !(error instanceof SaveError)) return { status: 'stopped' };
  const kind = error instanceof ModelError || error instanceof SaveError ? error.kind : 'other';
  return { status: 'failed', kind, message: error instanceof Error ? error.message : String(error) };
}

export const unrecorded = (ending: Ending): TurnResult => ({ ending, reply: '', recorded: false });
