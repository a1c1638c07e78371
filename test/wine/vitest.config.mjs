/** The tests that Wine can answer, by how their paths begin. None of them needs PowerShell to pass. */
export const PARTS = [
  'test/wine/',
  ...['conversation', 'files', 'judge', 'mcp', 'skills', 'undo'].map((folder) => `test/unit/${folder}/`),
  'test/unit/session/briefing',
  'test/unit/session/gate',
];

export default {
  test: {
    include: PARTS.map((part) => `${part}*.test.ts`),
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
};
