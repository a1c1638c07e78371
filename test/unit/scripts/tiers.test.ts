import { expect, onTestFinished, test, vi } from 'vitest';
import { downloadDesktop, executableAt } from '../../../scripts/editor/desktop.mjs';
import { countRun, countUnavailable, summary } from '../../../scripts/test/counts.mjs';
import { chooseTiers } from '../../../scripts/test/tiers.mjs';
import { createWorkspace } from '../../support/workspace';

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

test("VS Code's program on macOS is found by its old name and by its new one", () => {
  const { at } = createWorkspace({ 'old/Electron': '', 'new/Code': '' });
  expect(executableAt(at('old/Electron'))).toBe(at('old/Electron'));
  expect(executableAt(at('new/Electron'))).toBe(at('new/Code'));
});

test.runIf(process.platform === 'linux')(
  'no other editor stands in for a VS Code that was asked for',
  async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['DISPLAY', 'WAYLAND_DISPLAY', 'BREAD_CODE_SERVER', 'BREAD_VSCODE'])
      vi.stubEnv(name, '');
    expect(await downloadDesktop()).toEqual({ missing: 'there is no display' });

    vi.stubEnv('BREAD_VSCODE', '1.104.0');
    await expect(downloadDesktop()).rejects.toThrow(/1\.104\.0.*no display/);
  },
);
