// Drives turns through faults, Stop, kills and a full disk, in two windows,
// and then looks for anything that was lost or left behind.
import { execFileSync, fork } from 'node:child_process';
import { on, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import iconv from 'iconv-lite';
import { pathWithBubblewrap } from '../../scripts/lib/bubblewrap.mjs';
import { bundle } from '../../scripts/lib/bundle.mjs';
import { History } from '../../src/core/conversation/history';
import { writeFiles } from '../support/editor/folders';
import { startModelServer } from '../support/model-server';
import { ripgrep } from '../support/programs';
import { temporaryFolder } from '../support/temporary';
import { until } from '../support/until';
import { COUNTER, faultyModel, MARK, pick, TRAVELLER, type Random } from './faulty-model';

/** Small enough for compaction to come round often, and large enough to get every tool. */
const CONTEXT_WINDOW = 17_000;
const WIRES = ['chat', 'responses', 'messages'];
const CONVERSATIONS = ['a', 'b', 'c'];
const HANG_MS = 60_000;

/** The seed fixes what is tried. Where a Stop or a kill lands still depends on the clock. */
function seeded(seed: number): Random {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** `smallDisk` is an empty file system of a few megabytes, which the soak fills now and then. */
export async function soak(turns: number, seed: number, smallDisk?: string) {
  const place = writeFiles(temporaryFolder(), { ran: '', witness: '' });
  const disk = smallDisk ?? place;
  const linesOf = (name: string) =>
    fs.readFileSync(path.join(place, name), 'utf8').split('\n').filter(Boolean);
  const project = createProject(path.join(disk, 'project'));
  const forever = `600.${process.pid}`;

  const server = await startModelServer({ contextWindow: CONTEXT_WINDOW, record: false });
  server.respond(faultyModel(seeded(seed), { ...project, forever }));
  const storage = path.join(disk, 'storage');
  const options = {
    baseUrl: server.url,
    roots: [project.root],
    storage,
    witness: path.join(place, 'witness'),
    ripgrep: await ripgrep(),
  };
  const script = await bundle('test/soak/window.ts');
  // A window that is killed leaves its sandbox's temporary folder behind.
  const env = {
    ...process.env,
    PATH: await pathWithBubblewrap(),
    SOAK_PLACE: place,
    TMPDIR: temporaryFolder(),
  };

  const random = seeded(seed + 1);
  const faults: string[] = [];
  const endings: Record<string, number> = {};
  const windows = [];

  async function openWindow(index: number) {
    if (windows[index]?.connected && !windows[index].killed) return windows[index];
    windows[index] = fork(script, [JSON.stringify(options)], { execArgv: [], env });
    await once(windows[index], 'message');
    return windows[index];
  }

  /** No command outlives its turn, and no server its window. */
  async function expectNoProcess() {
    const marks = [
      `sleep ${forever}`,
      ...windows.filter(({ killed }) => killed).map(({ pid }) => `window-${pid}-`),
    ];
    const left = () =>
      execFileSync('ps', ['-Ao', 'pid,args'], { encoding: 'utf8' })
        .split('\n')
        .filter((line) => marks.some((mark) => line.includes(mark)));
    await until('processes to end', () => left().length === 0, 20_000).catch(() =>
      faults.push(`Leftover processes: ${left()}`),
    );
  }

  try {
    for (let turn = 0; turn < turns && faults.length === 0;) {
      const open = await Promise.all((random() < 0.2 ? [0, 1] : [0]).map(openWindow));
      const full = smallDisk !== undefined && random() < 0.05;
      const filling = full && sleep(random() * 100).then(() => fill(path.join(disk, 'filler')));
      const ended = await Promise.all(open.map((window) => runTurn(window, random, `第 ${turn++} 轮`)));
      await filling;
      fs.rmSync(path.join(disk, 'filler'), { force: true });

      for (const ending of ended) {
        const name = ['disk', 'locked'].includes(ending.kind) ? ending.kind : ending.status;
        endings[name] = (endings[name] ?? 0) + 1;
        if (ending.status === 'crashed' || ending.kind === 'other' || (ending.kind === 'disk' && !full)) {
          faults.push(`Turn ${turn}: ${JSON.stringify(ending)}`);
        }
      }
      faults.push(...project.damage().map((what) => `Turn ${turn} damaged ${what}.`));
      await expectNoProcess();
    }
  } finally {
    for (const window of windows) window.kill('SIGKILL');
    await expectNoProcess();
    await server.close();
  }

  const history = new History(path.join(storage, 'history'), () => [project.root]);
  const entries = history.list().flatMap(({ id }) => [...history.open(id).all]);
  const saved = new Set(entries.map(({ id }) => `entry ${id}`));
  const witnessed = linesOf('witness');
  faults.push(
    ...server.rejected
      .filter(({ message }) => !/context length|too long|context window/.test(message))
      .map(({ message }) => `Invalid request: ${message}`),
    ...witnessed.filter((line) => line.startsWith('entry') && !saved.has(line)).map((line) => `Lost ${line}`),
    ...linesOf('ran')
      .filter((label) => label.startsWith('cut') || !witnessed.includes(`approved ${label}`))
      .map((label) => `Neither approved nor sandboxed: ${label}`),
  );

  const count = (test) => entries.filter(test).length;
  const counts = {
    entries: entries.length,
    summaries: count(({ type }) => type === 'summary'),
    edits: project.count(),
    commands: linesOf('ran').length,
    sandboxed: count(({ ran, action }) => ran && action.sandboxed),
    severalFiles: count(({ changes }) => changes?.length > 1),
    mcpCalls: count(({ ran, action }) => ran && action.kind === 'external'),
    explorations: count(({ child }) => child),
  };
  return { faults, endings, counts };
}

function createProject(root: string) {
  const { names, files } = TRAVELLER;
  writeFiles(root, { [COUNTER.name]: iconv.encode(COUNTER.text(0), 'gbk'), [MARK.name]: MARK.text });
  writeFiles(path.join(root, names[0]), files);

  const bytesOf = (...parts: string[]) =>
    fs.existsSync(path.join(root, ...parts)) && fs.readFileSync(path.join(root, ...parts));
  const count = () => Number(/count=(\d+)/.exec(bytesOf(COUNTER.name).toString('latin1'))?.[1]);
  const side = () => Number(fs.existsSync(path.join(root, names[1])));
  return {
    root,
    count,
    side,
    damage: () => [
      ...(iconv.encode(COUNTER.text(count()), 'gbk').equals(bytesOf(COUNTER.name)) ? [] : [COUNTER.name]),
      ...Object.keys(files).filter(
        (name) => String(bytesOf(names[side()], name)) !== files[name] || bytesOf(names[1 - side()], name),
      ),
    ],
  };
}

/** Writes until the disk refuses. */
function fill(file: string) {
  for (const size of [1 << 20, 4096]) {
    try {
      for (const block = Buffer.alloc(size); ;) fs.appendFileSync(file, block);
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  }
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

  const [conversation, api, auto] = [pick(random, CONVERSATIONS), pick(random, WIRES), random() < 0.4];
  window.once('exit', onExit).send({ conversation, action, text, api, auto });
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
