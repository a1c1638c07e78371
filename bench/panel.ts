// How the built panel copes with a fast stream and a long conversation, in Chromium with the host scripted.
import { BUSY, reply, streaming, turns } from '../test/e2e/webview/samples';
import { startPanelServer, type ScriptedPanel } from '../test/e2e/webview/scripted-host';
import { setup } from '../test/support/editor/package';

const REPLY_LENGTH = 200_000;
const MAX_TASK_MS = 100;

/** 500 chunks a second, of 20 characters each, which the host posts every 30 ms. */
const BATCH_MS = 30;
const BATCH_LENGTH = 300;

/** Timings of the same work differ by about this much. */
const MAX_GROWTH = 1.5;

const fill = (unit: string, start = '') => start + unit.repeat(Math.ceil(REPLY_LENGTH / unit.length));
const SENTENCE = 'The **total** in `src/cart.ts:12` 没有取整，so it drifts. ';
const LINE = 'const total = round(sum(items) * 1.13, "CNY"); // 取整\n';
const REPLIES = {
  'mixed Markdown': fill(
    `## Step\n\n${SENTENCE.repeat(4)}\n\n- one\n- two\n\n\`\`\`ts\n${LINE.repeat(6)}\`\`\`\n\n`,
  ),
  'one code block': fill(LINE, '```ts\n'),
  'one list': fill(`- ${SENTENCE}\n`),
  'one paragraph': fill(SENTENCE),
  'one table': fill(`| ${SENTENCE} | 12 |\n`, '| Finding | Line |\n| - | - |\n'),
};

export async function measure() {
  await setup();
  const server = await startPanelServer();
  const rows: { name: string; result: string; goal: string; met: boolean }[] = [];
  const addGrowth = (name: string, before: number, after: number) =>
    rows.push({
      name,
      result: `${(after / before).toFixed(2)}x (${before.toFixed(1)} ms, then ${after.toFixed(1)} ms)`,
      goal: `under ${MAX_GROWTH}x`,
      met: after / before < MAX_GROWTH,
    });

  async function streamAfter(history: ReturnType<typeof turns>, text: string) {
    const panel = await server.open({ items: [...history, streaming('live')], state: BUSY });
    return stream(panel, text, () => panel.show([...history, reply('live', text)]));
  }

  try {
    for (const [shape, text] of Object.entries(REPLIES)) {
      const { longest, costs } = await streamAfter([], text);
      rows.push({
        name: `Panel: longest task while 200 KB streams as ${shape}`,
        result: longest ? `${longest} ms` : 'under 50 ms',
        goal: `under ${MAX_TASK_MS} ms`,
        met: longest < MAX_TASK_MS,
      });
      // The first tenth also pays for compiling the code.
      addGrowth(`Panel: cost of a chunk at the end of ${shape}, against the start`, costs[1], costs[9]);
    }

    const text = REPLIES['mixed Markdown'].slice(0, REPLY_LENGTH / 4);
    const [empty, full] = [await streamAfter([], text), await streamAfter(turns(0, 150), text)];
    addGrowth('Panel: cost of a chunk under 300 items, against none', mean(empty.costs), mean(full.costs));
    return rows;
  } finally {
    await server.stop();
  }
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

/** `costs` is the main thread's processor time for a batch, painting included, in each tenth of the text. */
async function stream({ page }: ScriptedPanel, text: string, finish: () => Promise<void>) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  async function busyMs() {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return metrics.find(({ name }) => name === 'TaskDuration')!.value * 1000;
  }

  await page.evaluate(`
    window.tasks = [0];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)))
      .observe({ type: 'longtask' });`);

  const costs: number[] = [];
  const tenth = Math.ceil(text.length / 10);
  for (let start = 0; start < text.length; start += tenth) {
    const batches = text.slice(start, start + tenth).match(new RegExp(`.{1,${BATCH_LENGTH}}`, 'gs'))!;
    const before = await busyMs();
    await page.evaluate(
      async ([all, pause]) => {
        for (const batch of all) {
          postMessage({ type: 'append', id: 'live', text: batch });
          await new Promise((resolve) => setTimeout(resolve, pause));
        }
      },
      [batches, BATCH_MS] as const,
    );
    costs.push(((await busyMs()) - before) / batches.length);
  }

  await finish();
  await devtools.detach();
  return { costs, longest: await page.evaluate<number>('Math.max(...tasks)') };
}
