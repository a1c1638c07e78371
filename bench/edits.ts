// The longest time for which an edit of a large file keeps the extension host from all else. Each is a
// whole turn, so the gate, Undo's copies and the log count too.
import iconv from 'iconv-lite';
import { startAgent } from '../test/support/agent';
import { startModelServer } from '../test/support/model-server';
import { call } from '../test/support/steps';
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
  const { root, at, write } = createWorkspace();
  const server = await startModelServer();
  const agent = startAgent({ baseUrl: server.url, roots: [root], storage: at('../storage') });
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
      write('a.ts', content);
      server.script(call('edit_file', { file_path: 'a.ts', ...edit }), 'Done.');
      const { session } = agent.sessions.open();
      blocks.push(await longestBlock(() => session.send({ text: 'Edit it.', mentions: [] }, {})));

      const { text } = session.conversation.branch.find(({ type }) => type === 'result');
      if (!/^Edited|is not in a\.ts/.test(text)) throw new Error(text);
    }
    const block = median(blocks);
    rows.push({
      name: `Longest block: ${name}`,
      result: `${block.toFixed(0)} ms`,
      goal: `${GOAL_MS} ms`,
      met: block <= GOAL_MS,
    });
  }
  await Promise.all([agent.close(), server.close()]);
  return rows;
}
