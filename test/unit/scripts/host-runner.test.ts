import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import * as runner from '../../support/host/runner';
import { temporaryFolder } from '../../support/temporary';

test('the in-host runner records each outcome, cleans up, and counts a test as failed until it has ended', async () => {
  const file = path.join(temporaryFolder(), 'results.json');
  const statuses = () => JSON.parse(fs.readFileSync(file, 'utf8')).map(({ status }) => status);
  const cleaned = [];
  let midway;

  runner.test('passes', () => {});
  runner.test('fails', async () => {
    runner.onTestFinished(() => cleaned.push('first'));
    runner.onTestFinished(() => cleaned.push('second'));
    throw new Error('No.');
  });
  runner.test('skips', () => runner.skip('Not here.'));
  runner.test('cannot clean up', () => runner.onTestFinished(() => Promise.reject(new Error('Stuck.'))));
  runner.test('looks', () => (midway = statuses()));
  await runner.runTests(file);

  expect(statuses()).toEqual(['passed', 'failed', 'skipped', 'failed', 'passed']);
  expect(midway.at(-1)).toBe('failed');
  expect(cleaned).toEqual(['second', 'first']);
});
