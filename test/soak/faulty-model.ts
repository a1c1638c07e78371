// A model that does some work, and fails in every way that real ones do.
import type { WireRequest } from '../support/model-rules';
import type { Step } from '../support/model-server';
import { call, edit, read, shell } from '../support/steps';

export type Random = () => number;

export const pick = <T>(random: Random, choices: T[]) => choices[Math.floor(random() * choices.length)];

/** A GBK file with mixed line ends, in which only the number may ever change. */
export const COUNTER = {
  name: '计数.ini',
  text: (count: number) => `; 计数器（勿删）\r\ncount=${count};\n末尾`,
};

export function faultyModel(random: Random, currentCount: () => number) {
  let commands = 0;
  /** It leaves its label and its process id beside the workspace. */
  const command = (answer: string, rest = '') =>
    shell(`echo c${++commands}-${answer} >>../ran; echo $$ >>../pids; ${rest}`);
  const bump = () => edit(COUNTER.name, `count=${currentCount()};`, `count=${currentCount() + 1};`);
  const now = { 'retry-after': '0' };

  const work: (() => Step)[] = [
    () => ({ reasoning: '先看看。', ...read(COUNTER.name) }),
    () => ({ calls: [...bump().calls, ...call('grep', { pattern: '计数' }).calls] }),
    () => bump(),
    () => command('allow', 'seq 2000'),
    () => command('allow', 'sleep 600 & echo $! >>../pids; sleep 0.05; kill $!'),
    () => ({ calls: [...command('deny').calls, ...command(pick(random, ['allow', 'stop', 'open'])).calls] }),
  ];
  const faults: (() => Step)[] = [
    () => ({ status: 429, error: 'Rate limit reached', headers: now }),
    () => ({ status: 500, error: 'Internal error', headers: now }),
    () => ({ text: 'Dropped half-w', cut: pick(random, ['close', 'reset'] as const) }),
    () => ({ text: 'Stalled', hold: new Promise((resolve) => setTimeout(resolve, 250)), cut: 'close' }),
    () => ({ ...command('dropped'), cut: 'reset' }),
    () => ({ ...call('run_shell', '{"command": "echo cut-allow >>../ran'), finish: 'length' }),
    () => call('read_file', pick(random, ['{"file_path":', '[]', '{"file_path": 7}', '\ud83d'])),
    () => call('no such tool'),
    () => ({ text: '' }),
    () =>
      call('run_shell', {
        command: command('allow', 'sleep 600').calls[0].args.command,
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
