// A model that does some work, and fails in every way that real ones do.
import type { WireRequest } from '../support/model-rules';
import { useMcp } from '../support/mcp';
import type { Step } from '../support/model-server';
import { call, edit, read, shell } from '../support/steps';

export type Random = () => number;

export const pick = <T>(random: Random, choices: T[]) => choices[Math.floor(random() * choices.length)];

/** A GBK file with mixed line ends, in which only the number may ever change. */
export const COUNTER = {
  name: '计数.ini',
  text: (count: number) => `; 计数器（勿删）\r\ncount=${count};\n末尾`,
};

/** A folder that is moved between these two names. It is always at one of them, whole. */
export const TRAVELLER = { names: ['左', '右'], files: { 'a.txt': '甲\r\n', 'deep/b.txt': '乙' } };

/** A script that leaves its label beside the workspace. Its command's text shows none of that, and a sandbox stops it. */
export const MARK = { name: 'mark.sh', text: 'echo "$1" 2>/dev/null >>"$SOAK_PLACE/ran"\n' };

interface Disk {
  count(): number;
  /** Which of the traveller's names it has now. */
  side(): number;
  /** A number of seconds that is long, and by which this soak's processes can be told from any other. */
  forever: string;
}

export function faultyModel(random: Random, { count: currentCount, side, forever }: Disk) {
  let commands = 0;
  const command = (answer: string, rest = '') => shell(`sh ${MARK.name} c${++commands}-${answer}; ${rest}`);
  const together = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });
  const write = (file_path: string) => call('write_file', { file_path, content: `${commands}\n` });
  const bump = () => edit(COUNTER.name, `count=${currentCount()};`, `count=${currentCount() + 1};`);
  const now = { 'retry-after': '0' };

  const work: (() => Step)[] = [
    () => ({ reasoning: '先看看。', ...read(COUNTER.name) }),
    () => ({ calls: [...bump().calls, ...call('grep', { pattern: '计数' }).calls] }),
    () => bump(),
    () => command('allow', 'seq 2000'),
    () => command('allow', `sleep ${forever} & sleep 0.05; kill $!`),
    () => ({ calls: [...command('deny').calls, ...command(pick(random, ['allow', 'stop', 'open'])).calls] }),
    () => call('move_file', { source: TRAVELLER.names[side()], destination: TRAVELLER.names[1 - side()] }),
    () =>
      together(
        write(`t/${++commands}a`),
        write(`t/${commands}b`),
        call('delete_file', { file_paths: [`t/${commands}a`, `t/${commands}b`] }),
      ),
    () => call('explore', { task: '计数器在哪里？' }),
    () => useMcp('wayward', pick(random, ['pid', 'pid', 'junk', 'linger', 'crash', 'absent']), {}),
  ];
  const faults: (() => Step)[] = [
    () => ({ status: 429, error: 'Rate limit reached', headers: now }),
    () => ({ status: 500, error: 'Internal error', headers: now }),
    () => ({ text: 'Dropped half-w', cut: pick(random, ['close', 'reset'] as const) }),
    () => ({ text: 'Stalled', hold: new Promise((resolve) => setTimeout(resolve, 250)), cut: 'close' }),
    () => ({ ...command('dropped'), cut: 'reset' }),
    () => ({ ...call('run_shell', '{"command": "sh mark.sh cut-allow'), finish: 'length' }),
    () => call('read_file', pick(random, ['{"file_path":', '[]', '{"file_path": 7}', '\ud83d'])),
    () => call('no such tool'),
    () => ({ text: '' }),
    () =>
      call('run_shell', {
        command: command('allow', `sleep ${forever}`).calls[0].args.command,
        timeout_seconds: 0.2,
      }),
  ];

  return (request: WireRequest): Step => {
    const roll = random();
    if (roll < 0.2) return pick(random, faults)();
    return roll < 0.6 && request.tools
      ? pick(random, work)()
      : { reasoning: '好了。', text: 'Done. '.repeat(40) };
  };
}
