// Drives turns through faults, Stop and kills, and then looks for anything that was lost or left behind.
import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import iconv from 'iconv-lite';
import { bundle } from '../../scripts/lib/bundle.mjs';
import { History } from '../../src/core/conversation/history';
import { writeFiles } from '../support/editor/folders';
import { startModelServer } from '../support/model-server';
import { isAlive } from '../support/processes';
import { ripgrep } from '../support/programs';
import { temporaryFolder } from '../support/temporary';
import { until } from '../support/until';
import { COUNTER, faultyModel, pick, type Random } from './faulty-model';

/** Small enough for compaction to come round often. */
const CONTEXT_WINDOW = 12_000;
const CONVERSATIONS = ['a', 'b', 'c'];
const HANG_MS = 60_000;

/** The seed fixes what is tried. Where a Stop or a kill lands still depends on the clock. */
function seeded(seed: number): Random {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

export async function soak(turns: number, seed: number) {
  const place = writeFiles(temporaryFolder(), { ran: '', pids: '', witness: '' });
  const at = (name: string) => path.join(place, name);
  const linesOf = (name: string) => fs.readFileSync(at(name), 'utf8').split('\n').filter(Boolean);
  const root = writeFiles(at('project'), { [COUNTER.name]: iconv.encode(COUNTER.text(0), 'gbk') });
  const counterBytes = () => fs.readFileSync(path.join(root, COUNTER.name));
  const count = () => Number(/count=(\d+)/.exec(counterBytes().toString('latin1'))?.[1]);

  const server = await startModelServer({ contextWindow: CONTEXT_WINDOW, record: false });
  server.respond(faultyModel(seeded(seed), count));
  const options = {
    baseUrl: server.url,
    roots: [root],
    storage: at('storage'),
    witness: at('witness'),
    ripgrep: await ripgrep(),
  };
  const script = await bundle('test/soak/window.ts');

  const random = seeded(seed + 1);
  const faults: string[] = [];
  const endings: Record<string, number> = {};
  let window;

  async function expectNoProcess() {
    const living = () => linesOf('pids').map(Number).filter(isAlive);
    await until('processes to end', () => living().length === 0, 10_000).catch(() =>
      faults.push(`Leftover processes: ${living()}`),
    );
    fs.writeFileSync(at('pids'), '');
  }

  try {
    for (let turn = 0; turn < turns && faults.length === 0; turn++) {
      if (!window?.connected)
        await once((window = fork(script, [JSON.stringify(options)], { execArgv: [] })), 'message');
      const ending = await runTurn(window, random, `第 ${turn} 轮`);
      endings[ending.status] = (endings[ending.status] ?? 0) + 1;

      if (ending.status === 'crashed' || ['other', 'disk', 'locked'].includes(ending.kind))
        faults.push(`Turn ${turn}: ${JSON.stringify(ending)}`);
      if (!counterBytes().equals(iconv.encode(COUNTER.text(count()), 'gbk')))
        faults.push(`Turn ${turn} damaged the file.`);
      await expectNoProcess();
    }
  } finally {
    window?.kill('SIGKILL');
    await server.close();
  }

  const history = new History(at('storage/history'), () => [root]);
  const conversations = history.list().map(({ id }) => history.open(id));
  const entries = conversations.flatMap((conversation) => [...conversation.all]);
  const saved = new Set(entries.map(({ id }) => `entry ${id}`));
  const witnessed = linesOf('witness');
  faults.push(
    ...server.rejected
      .filter(({ message }) => !message.includes('context length'))
      .map(({ message }) => `Invalid request: ${message}`),
    ...witnessed.filter((line) => line.startsWith('entry') && !saved.has(line)).map((line) => `Lost ${line}`),
    ...linesOf('ran')
      .filter((label) => label.startsWith('cut') || !witnessed.includes(`approved ${label}`))
      .map((label) => `Unapproved command: ${label}`),
  );

  const summaries = entries.filter(({ type }) => type === 'summary').length;
  return {
    faults,
    endings,
    entries: entries.length,
    summaries,
    edits: count(),
    commands: linesOf('ran').length,
  };
}

/** Resolves with how the turn ended. An unhandled rejection ends the window, which is a crash. */
async function runTurn(window, random: Random, text: string) {
  const interrupt =
    random() < 0.3 ? () => window.kill('SIGKILL') : () => window.connected && window.send({ action: 'stop' });
  const [interrupted, afterMs] = [random() < 0.3, random() ** 2 * 150];
  const action = pick(random, ['send', 'send', 'send', 'send', 'resume', 'rewind']);
  const exited = new AbortController();
  const onExit = () => exited.abort();
  const signal = AbortSignal.any([exited.signal, AbortSignal.timeout(HANG_MS)]);
  const timer = interrupted ? setTimeout(interrupt, afterMs) : undefined;

  window.once('exit', onExit).send({ conversation: pick(random, CONVERSATIONS), action, text });
  try {
    for await (const [message] of on(window, 'message', { signal })) {
      if (message === 'waiting') interrupt();
      else if (!window.killed) return message.ending;
    }
  } catch {
    if (window.killed) return { status: 'killed' };
    return { status: 'crashed', cause: exited.signal.aborted ? `exit code ${window.exitCode}` : 'it hangs' };
  } finally {
    clearTimeout(timer);
    window.off('exit', onExit);
  }
}
