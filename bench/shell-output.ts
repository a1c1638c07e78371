// What a command costs the extension host when it prints a gigabyte.

import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { coloursOnly } from '../src/core/shell/terminal';
import { startAgent } from '../test/support/agent';
import { temporaryFolder } from '../test/support/temporary';
import { callTool, toolNamed } from '../test/support/tool-call';

const GIGABYTE = 1e9;
const WARM_UP_STEPS = 100;
const FLOODS = {
  'log lines': `yes $'\\e[32mok\\e[0m 一条日志 with some words after it' | head -c ${GIGABYTE}`,
  'one line': `tr '\\0' x </dev/zero | head -c ${GIGABYTE}`,
};

export async function measure() {
  if (process.platform === 'win32') return [];

  const folder = temporaryFolder();
  const terminals = { open: () => ({ write: (output) => void coloursOnly(output), end: () => undefined }) };
  const agent = startAgent({
    roots: [temporaryFolder()],
    storage: path.join(folder, 'storage'),
    ports: { terminals },
  });
  const run = async (command: string) => {
    const outcome = await callTool(
      toolNamed(agent, 'run_shell'),
      { command, timeout_seconds: 600 },
      { outputFolder: folder },
    );
    if (outcome.status) throw new Error(outcome.text);
  };

  try {
    // So that the grammar is loaded and compiled before memory is measured.
    for (let step = 0; step < WARM_UP_STEPS; step++) await run('echo hello | cat');

    const rows = [];
    for (const [name, command] of Object.entries(FLOODS))
      rows.push(...(await flood(name, () => run(command))));
    return rows;
  } finally {
    await agent.close();
  }
}

async function flood(name: string, run: () => Promise<void>) {
  globalThis.gc?.();
  const before = process.memoryUsage.rss();
  let peak = before;
  const sample = () => (peak = Math.max(peak, process.memoryUsage.rss()));
  const sampler = setInterval(sample, 5);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await run();
  delays.disable();
  clearInterval(sampler);

  const growth = (sample() - before) / 1e6;
  const stall = delays.max / 1e6;
  return [
    {
      name: `1 GB of ${name}: memory growth`,
      result: `${growth.toFixed(0)} MB`,
      goal: '50 MB',
      met: growth <= 50,
    },
    {
      name: `1 GB of ${name}: longest stall`,
      result: `${stall.toFixed(0)} ms`,
      goal: '100 ms',
      met: stall <= 100,
    },
  ];
}
