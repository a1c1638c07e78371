// A step of the real core, beside a bare openai loop and beside pi.
import { bundle } from '../scripts/lib/bundle.mjs';
import { root } from '../scripts/lib/project.mjs';
import { writeFiles } from '../test/support/editor/folders';
import { ripgrep } from '../test/support/programs';
import { temporaryFolder } from '../test/support/temporary';
import { installPi, nodeForAll } from './loop/pi';
import { race, type Contestant, type Step } from './loop/race';
import { median, ratioRow } from './support/measure';

const READS = 500;
const COMMANDS = 100;

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const fileText = (file: number) =>
  range(10)
    .map((line) => `export const value${line} = 'file-${file}-end';\n`)
    .join('');

export async function measure() {
  const [node, startPi, rg] = [await nodeForAll(), await installPi(), await ripgrep()];
  const [bareScript, breadScript] = [await bundle('bench/loop/bare.ts'), await bundle('bench/loop/bread.ts')];
  const folder = writeFiles(
    temporaryFolder(),
    Object.fromEntries(range(READS).map((n) => [`${n}.ts`, fileText(n)])),
  );

  const tools: Contestant['tools'] = { read: ['read', 'path'], shell: ['bash', 'command'] };
  const breadWith = (...more: string[]): Contestant => ({
    start: (url) => ({ args: [breadScript, url, folder, temporaryFolder(), ...more], cwd: root }),
    tools: { read: ['read_file', 'file_path'], shell: ['run_shell', 'command'] },
  });
  const field: Record<string, Contestant> = {
    bare: { start: (url) => ({ args: [bareScript, url, folder], cwd: folder }), tools },
    pi: { start: (url) => ({ ...startPi(url), cwd: folder }), tools },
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
  const read = await race(node, field, reads);
  const shell = await race(node, { ...field, undo: breadWith(rg) }, commands(''));
  // Unlike bare words, this needs the grammar.
  const piped = await race(node, field, commands(' | cat'));

  const compare = (name, ours, theirs, goal, from = 0, to = undefined) =>
    ratioRow(name, median(ours.times.slice(from, to)), median(theirs.times.slice(from, to)), goal);
  return [
    compare('Read step, against pi', read.bread, read.pi, 1),
    compare('Read step, against the bare loop', read.bread, read.bare, 1.5),
    compare('First 50 reads, against the bare loop', read.bread, read.bare, undefined, 0, 50),
    compare(`Last 50 reads of ${READS}, against the bare loop`, read.bread, read.bare, 1.5, -50),
    compare(`Last 50 reads of ${READS}, against pi`, read.bread, read.pi, undefined, -50),
    compare('Shell step with Undo off, against pi', shell.bread, shell.pi, 1),
    compare('The same with a pipe', piped.bread, piped.pi, 1),
    compare('Shell step with Undo off, against the bare loop', shell.bread, shell.bare, undefined),
    compare(`Shell step with Undo on (${READS} files), against pi`, shell.undo, shell.pi, undefined),
    ratioRow(`Peak memory at ${READS} steps, against pi`, read.bread.peakMiB, read.pi.peakMiB, 1, 'MiB'),
  ];
}
