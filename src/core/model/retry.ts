import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import { unlessAborted } from '../agent/abort';
import type { ModelEvent } from '../agent/model';
import { Failure } from './failure';

/** About eight seconds in all: long enough for a blip, short enough that an outage is soon reported. */
const BACK_OFF_MS = [500, 1000, 2000, 4000];
/** Asked to wait longer than this, a user would rather know and choose. */
const MAX_RETRY_AFTER_MS = 120_000;

/** Repeats `attempt` after passing faults. Rejects with the signal's reason as soon as it aborts. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  onEvent: (event: ModelEvent) => void,
  signal: AbortSignal,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      signal.throwIfAborted();
      // A proxy look-up or another extension's model may be slow to notice the signal.
      return await unlessAborted(attempt(), signal);
    } catch (error) {
      signal.throwIfAborted();
      const backOffMs = BACK_OFF_MS[retries];
      if (!(error instanceof Failure) || !error.details.passing || backOffMs === undefined) throw error;

      // The jitter keeps windows that failed together from coming back together.
      const waitMs = Math.round(error.details.retryAfterMs ?? backOffMs * (1 + Math.random() / 4));
      if (waitMs > MAX_RETRY_AFTER_MS) {
        const minutes = Math.ceil(waitMs / 60_000);
        throw new Failure(
          error.kind,
          t('{0} The provider asks for a wait of {1} minutes.', error.message, minutes),
        );
      }
      onEvent({ type: 'retry', kind: error.kind, reason: error.message, attempt: retries + 1, waitMs });
      await unlessAborted(sleep(waitMs, undefined, { signal }), signal);
    }
  }
}
