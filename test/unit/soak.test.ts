import { expect, test } from 'vitest';
import { fuzz, PARSERS } from '../soak/fuzz';
import { soak } from '../soak/soak';

test.each(Object.keys(PARSERS))('%s keeps its promises on scrambled input', (parser) => fuzz(parser, 500, 1));

// The soak's commands are bash.
test.skipIf(process.platform === 'win32')(
  'a short soak loses and leaves nothing',
  { timeout: 180_000 },
  async () => {
    const { faults, endings, counts } = await soak(50, 1);
    expect(faults).toEqual([]);
    expect(
      Math.min(endings.done, endings.stopped + endings.killed, counts.edits, counts.commands),
    ).toBeGreaterThan(0);
  },
);
