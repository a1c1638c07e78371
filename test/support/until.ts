import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 20;

/** Polls until `probe` gives something truthy, and returns that. A probe that throws is tried again. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(POLL_MS);
  } while (performance.now() < deadline);
  throw new Error(`Timed out waiting for ${what}.`, { cause });
}
