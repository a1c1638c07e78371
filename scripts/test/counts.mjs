export const NONE = { passed: 0, failed: 0, skipped: 0 };

export const add = (a, b) => ({
  passed: a.passed + b.passed,
  failed: a.failed + b.failed,
  skipped: a.skipped + b.skipped,
});

export const summary = ({ passed, failed, skipped }) =>
  `${passed} passed, ${failed} failed, ${skipped} skipped`;

/** Counts a run of vitest from its JSON report, if it wrote one. A run that failed never counts as clean. */
export function countRun(exitCode, report) {
  const passed = report?.numPassedTests ?? 0;
  const failed = report?.numFailedTests ?? 0;
  const skipped = (report?.numTotalTests ?? 0) - passed - failed;
  const broken = exitCode !== 0 || passed + failed + skipped === 0;
  return { passed, failed: Math.max(failed, Number(broken)), skipped };
}

/** A tier that cannot be set up is skipped on a developer's machine, and fails in CI. */
export function countUnavailable({ CI }) {
  return CI && !['0', 'false'].includes(CI) ? { ...NONE, failed: 1 } : { ...NONE, skipped: 1 };
}
