import fs from 'node:fs';
import { expect, test } from 'vitest';
import { lacksShared, sharedPath } from '../../support/shared';
import { BLOCKED, createJudge } from './judging';

const linesOf = (name) => fs.readFileSync(sharedPath('commands', name), 'utf8').trim().split('\n');
const withCorpus = test.skipIf(lacksShared('commands'));

withCorpus('every model-labelled command gets its verdict and its effects', async () => {
  const { check } = createJudge();
  for (const line of linesOf('cases.jsonl')) {
    const { shell, command, verdict, effects = [], allowed = [], blocked = BLOCKED } = JSON.parse(line);
    expect
      .soft(await check(shell, command, { allowed, blocked }), command)
      .toMatchObject({ verdict, effects: expect.arrayContaining(effects) });
  }
});

withCorpus(
  'one-liners that people wrote are all judged, and blocked only if they name the program',
  async () => {
    const { check } = createJudge();
    const named = new RegExp(`\\b(${BLOCKED.join('|')})\\b|/dev/[sh]d|-delete`, 'i');
    for (const command of linesOf('nl2bash.txt')) {
      const { verdict } = await check('bash', command);
      if (verdict !== 'ask') expect([verdict, command]).toEqual(['block', expect.stringMatching(named)]);
    }
  },
);
