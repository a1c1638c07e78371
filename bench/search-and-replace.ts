// The longest time for which an edit of a large file keeps the extension host from all else.
import iconv from 'iconv-lite';
import { editFile } from '../src/core/tools/edit-file';
import { callTool } from '../test/support/tool-call';
import { createWorkspace } from '../test/support/workspace';
import { median } from './support/measure';

const ROUNDS = 5;
const GOAL_MS = 100;

const source = (lines: number, comment: string, ending: string) =>
  Array.from({ length: lines }, (_, n) => `const value${n} = compute(input); // ${comment}${ending}`).join(
    '',
  );

async function longestBlock(work: () => Promise<unknown>) {
  let [longest, last, running] = [0, performance.now(), true];
  const tick = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
    if (running) setImmediate(tick);
  };
  tick();
  await work();
  running = false;
  tick();
  return longest;
}

export async function measure() {
  const access = { ...createWorkspace(), ripgrep: undefined };
  const plain = Buffer.from(source(210_000, 'a plain note', '\n'));
  const chinese = source(190_000, '普通的注释', '\r\n');
  const oneWord = { old_string: 'value180000 ', new_string: 'changed ' };

  const cases = [
    ['one word in 10 MB', plain, oneWord],
    ['one word in 10 MB of Chinese with CRLF', Buffer.from(chinese), oneWord],
    ['one word in 10 MB of GBK with CRLF', iconv.encode(chinese, 'gbk'), oneWord],
    ['a failing match in 10 MB', plain, { old_string: '  let value180000 = other(input);', new_string: '' }],
    [
      '50,000 replacements',
      source(50_000, 'a plain note', '\n'),
      { old_string: 'compute', new_string: 'run', replace_all: true },
    ],
  ] as const;

  const rows = [];
  for (const [name, content, edit] of cases) {
    const blocks = [];
    for (let round = 0; round < ROUNDS; round++) {
      access.write('a.ts', content);
      const call = () => callTool(editFile(access), { file_path: 'a.ts', ...edit });
      blocks.push(
        await longestBlock(() =>
          call().catch((error) => /not in a\.ts/.test(error.message) || Promise.reject(error)),
        ),
      );
    }
    const block = median(blocks);
    rows.push({
      name: `Longest block: ${name}`,
      result: `${block.toFixed(0)} ms`,
      goal: `${GOAL_MS} ms`,
      met: block <= GOAL_MS,
    });
  }
  return rows;
}
