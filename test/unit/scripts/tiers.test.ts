import { expect, test } from 'vitest';
import { countRun, countUnavailable, summary } from '../../../scripts/test/counts.mjs';
import { chooseTiers } from '../../../scripts/test/tiers.mjs';

const names = (...args) => chooseTiers(args).map(({ name }) => name);

test('with no arguments every tier runs, the quick ones first', () => {
  expect(names()).toEqual(['format', 'lint', 'types', 'unused', 'duplicates', 'unit', 'host', 'e2e']);
});

test('named tiers run alone, in the usual order', () => {
  expect(names('host', 'unit')).toEqual(['unit', 'host']);
});

test('a path chooses its tier, also in Windows spelling', () => {
  expect(chooseTiers(['.\\test\\e2e\\panel.test.ts', 'lint'])).toEqual([
    { name: 'lint', paths: [] },
    { name: 'e2e', paths: ['./test/e2e/panel.test.ts'] },
  ]);
});

test('a misspelt tier is refused, with the list of tiers', () => {
  expect(() => chooseTiers(['unti'])).toThrow(/"unti".*unit, host, e2e/);
});

test('the closing line counts what vitest reported', () => {
  const counts = countRun(1, { numTotalTests: 10, numPassedTests: 5, numFailedTests: 2 });
  expect(summary(counts)).toBe('5 passed, 2 failed, 3 skipped');
});

test.each([
  ['crashed', 1, undefined],
  ['failed outside any test', 1, { numTotalTests: 3, numPassedTests: 3, numFailedTests: 0 }],
  ['found no test', 0, { numTotalTests: 0, numPassedTests: 0, numFailedTests: 0 }],
])('a run that %s counts as a failure', (_, code, report) => {
  expect(countRun(code, report).failed).toBe(1);
});

test('a tier that cannot be set up is skipped, but fails in CI', () => {
  expect(countUnavailable({})).toEqual({ passed: 0, failed: 0, skipped: 1 });
  expect(countUnavailable({ CI: 'true' })).toEqual({ passed: 0, failed: 1, skipped: 0 });
});
