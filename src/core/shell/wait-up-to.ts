/** The longest delay that a timer takes. A longer one fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** What `promise` gives, or undefined once the time is up or `signal` aborts. */
export async function waitUpTo<T>(
  ms: number,
  promise: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  if (signal?.aborted) return undefined;

  let giveUp = (): void => undefined;
  const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  // Timers run before I/O. After a stall, what arrived in time is read first.
  const timer = setTimeout(() => setImmediate(giveUp), Math.min(ms, MAX_TIMER_MS));
  signal?.addEventListener('abort', giveUp);
  try {
    return await Promise.race([promise, givenUp]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}
