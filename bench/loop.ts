// A step of the real core, beside a bare openai loop and beside pi.
import path from 'node:path';
import { bundle } from '../scripts/lib/bundle.mjs';
import { root } from '../scripts/lib/project.mjs';
import { writeFiles } from '../test/support/editor/folders';
import { ripgrep } from '../test/support/programs';
import { temporaryFolder } from '../test/support/temporary';
import { fileText, range } from './loop/files';
import { installPi, nodeForAll } from './loop/pi';
import { race, type Contestant, type Step } from './loop/race';
import { median, ratioRow } from './support/measure';

const READS = 500;
const COMMANDS = 100;
const LONG_TURN = 5000;
const MAX_MB_WITH_IMAGES = 250;

export async function measure() {
  const [node, startPi, rg] = [await nodeForAll(), await installPi(), await ripgrep()];
  const [bareScript, breadScript] = [await bundle('bench/loop/bare.ts'), await bundle('bench/loop/bread.ts')];
  const folder = writeFiles(
    temporaryFolder(),
    Object.fromEntries(range(READS).map((n) => [`${n}.ts`, fileText(n)])),
  );

  const tools: Contestant['tools'] = { read: ['read', 'path'], shell: ['bash', 'command'] };
  const bareWith = (earlier = 0): Contestant => ({
    start: (url) => ({ args: [bareScript, url, folder, String(earlier)], cwd: folder }),
    tools,
  });
  const breadWith = (more = {}): Contestant => ({
    start(baseUrl) {
      const options = { baseUrl, roots: [folder], storage: path.join(temporaryFolder(), 'storage'), ...more };
      return { args: [breadScript, JSON.stringify(options)], cwd: root };
    },
    tools: { read: ['read_file', 'file_path'], shell: ['run_shell', 'command'] },
  });
  const field: Record<string, Contestant> = {
    bare: bareWith(),
    pi: {
      start(baseUrl) {
        const { args, env } = startPi({ baseUrl });
        return { args: [...args, '-p', 'Go.'], env, cwd: folder };
      },
      tools,
    },
    bread: breadWith(),
  };

  const reads = range(READS).map((n): Step => ({
    tool: 'read',
    value: `${n}.ts`,
    expected: `file-${n}-end`,
  }));
  const commands = (rest: string) =>
    range(COMMANDS).map((n): Step => ({
      tool: 'shell',
      value: `echo said-${n}${rest}`,
      expected: `said-${n}`,
    }));
  const read = await race(
    node,
    { ...field, responses: breadWith({ api: 'responses' }), messages: breadWith({ api: 'messages' }) },
    reads,
  );
  const long = await race(
    node,
    { bare: bareWith(LONG_TURN), bread: breadWith({ earlier: LONG_TURN }) },
    reads.slice(0, 100),
  );
  const { bread: pictured } = await race(node, { bread: breadWith({ images: 10 }) }, reads.slice(0, 100));
  const shell = await race(node, { ...field, undo: breadWith({ ripgrep: rg }) }, commands(' | cat'));

  const compare = (name, ours, theirs, goal) =>
    ratioRow(name, median(ours.times), median(theirs.times), goal);
  return [
    compare('Read step, against pi', read.bread, read.pi, 1),
    compare('Read step, against the bare loop', read.bread, read.bare, 1.2),
    compare('The same on Responses, against Chat Completions', read.responses, read.bread, 1.1),
    compare('The same on Messages, against Chat Completions', read.messages, read.bread, 1.1),
    compare(
      `Read step after ${LONG_TURN} steps, against the bare loop`,
      long.bread,
      long.bare,
      Number((long.bread.bytes / long.bare.bytes).toFixed(2)),
    ),
    compare('Shell step with a pipe and Undo off, against pi', shell.bread, shell.pi, 1),
    compare(`The same with Undo on (${READS} files), against pi`, shell.undo, shell.pi, 1),
    ratioRow(`Peak memory at ${READS} steps, against pi`, read.bread.peakMiB, read.pi.peakMiB, 1, 'MiB'),
    {
      name: 'Peak memory with ten large images, in 100 steps',
      result: `${Math.round(pictured.peakMiB * 1.048576)} MB`,
      goal: `under ${MAX_MB_WITH_IMAGES} MB`,
      met: pictured.peakMiB * 1.048576 < MAX_MB_WITH_IMAGES,
    },
  ];
}
