import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: [
      'test/wine/*.test.ts',
      'test/unit/{conversation,files,judge,mcp,skills,undo}/*.test.ts',
      'test/unit/session/{briefing,gate}.test.ts',
    ],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
