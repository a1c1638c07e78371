import { defineConfig } from 'vitest/config';

// An editor fills two cores, so these tiers run one file at a time, after the unit tests.
const inEditor = (groupOrder) => ({
  globalSetup: 'test/support/editor/package.ts',
  fileParallelism: false,
  sequence: { groupOrder },
  testTimeout: 180_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 30_000 } },
});

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          maxWorkers: '100%',
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: 'host', include: ['test/support/host/suite.ts'], ...inEditor(1) } },
      { test: { name: 'e2e', include: ['test/e2e/*.test.ts'], ...inEditor(2) } },
    ],
  },
});
