// The test runner inside the extension host. In that bundle it also stands in for `vitest`, so that the other
// supports work there.
import fs from 'node:fs';
import { inspect } from 'node:util';

const TEST_TIMEOUT_MS = 90_000;

export type Result = { name: string } & (
  { status: 'passed' } | { status: 'skipped'; reason: string } | { status: 'failed'; error: string }
);

const tests: { name: string; body: () => unknown }[] = [];
let cleanUps: (() => unknown)[] | undefined;

class Skip extends Error {}

export function test(name: string, body: () => unknown) {
  tests.push({ name, body });
}

/** Ends the running test as skipped. */
export function skip(reason: string): never {
  throw new Skip(reason);
}

/** Runs after the running test, whatever its outcome, last registered first. */
export function onTestFinished(cleanUp: () => unknown) {
  if (!cleanUps) throw new Error('No test is running.');
  cleanUps.push(cleanUp);
}

/** Rewrites `resultsFile` after each test, so that a crash of the editor fails only the tests not yet run. */
export async function runTests(resultsFile: string) {
  const error = 'The editor ended before this test did.';
  const results = tests.map(({ name }): Result => ({ name, status: 'failed', error }));
  const save = () => fs.writeFileSync(resultsFile, JSON.stringify(results));

  save();
  for (const [index, { name, body }] of tests.entries()) {
    cleanUps = [];
    let result = await attempt(name, body);
    for (const cleanUp of cleanUps.reverse()) {
      const cleaned = await attempt(name, cleanUp);
      if (result.status === 'passed') result = cleaned;
    }
    results[index] = result;
    save();
  }
}

async function attempt(name: string, body: () => unknown): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`Timed out after ${TEST_TIMEOUT_MS} ms.`)), TEST_TIMEOUT_MS);
  });
  try {
    await Promise.race([body(), timeout]);
    return { name, status: 'passed' };
  } catch (error) {
    if (error instanceof Skip) return { name, status: 'skipped', reason: error.message };
    return { name, status: 'failed', error: inspect(error) };
  } finally {
    clearTimeout(timer);
  }
}
