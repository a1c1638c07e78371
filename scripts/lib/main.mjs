import os from 'node:os';

/** Runs a script's body. A failure is one message rather than a stack, and a signal still runs `exit` handlers. */
export async function main(body) {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => process.exit(128 + os.constants.signals[signal]));
  }
  try {
    await body();
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}
