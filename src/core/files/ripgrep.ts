import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';

/** The editor's own ripgrep, wherever this version keeps it, or else the one on PATH. */
export function findRipgrep(appRoot: string): string | undefined {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const bundled = ['node_modules', 'node_modules.asar.unpacked'].flatMap((modules) => [
    path.join(appRoot, modules, '@vscode/ripgrep/bin'),
    path.join(appRoot, modules, `@vscode/ripgrep-universal/bin/${process.platform}-${process.arch}`),
  ]);
  // A relative entry would let a repository supply the program.
  const onPath = (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return [...bundled, ...onPath]
    .map((folder) => path.join(folder, program))
    .find((file) => fs.existsSync(file));
}

export interface RipgrepRun {
  args: readonly string[];
  cwd: string;
  signal?: AbortSignal;
  /** Text to search in place of files. */
  input?: string;
}

/** Makes ripgrep see hidden files, honour ignore files with or without git, and skip `excludes`. */
export function walkArguments(excludes: readonly string[] = []): string[] {
  const anchored = excludes.map((glob) => (/^(\*\*|\/)/.test(glob) ? glob : `/${glob}`));
  return ['--hidden', '--no-require-git', ...['.git', ...anchored].map((glob) => `--glob=!${glob}`)];
}

/** The files under `cwd` that are not ignored, relative to it, with forward slashes, in no order. */
export async function listFiles(program: string | undefined, run: RipgrepRun): Promise<string[]> {
  const batches: string[][] = [];
  for await (const batch of runRipgrep(program, { ...run, args: ['--files', '--null', ...run.args] }, '\0')) {
    batches.push(batch.toString().split('\0'));
  }
  return batches.flat();
}

/** Yields output in batches of whole records, less the last terminator. Leaving the loop ends ripgrep. */
export async function* runRipgrep(
  program: string | undefined,
  { args, cwd, signal, input }: RipgrepRun,
  terminator: '\n' | '\0',
): AsyncGenerator<Buffer> {
  if (!program)
    throw new Error('ripgrep was not found in the editor or on PATH. Ask the user to install it.');
  signal?.throwIfAborted();

  const quiet = ['--no-config', '--no-messages', '--no-ignore-messages', '--path-separator=/'];
  const child = spawn(program, [...quiet, ...args], { cwd, signal, windowsHide: true });
  const closed = once(child, 'close');
  closed.catch(() => undefined);
  child.stdin.on('error', () => undefined).end(input);
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));

  try {
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      const data = Buffer.concat([rest, chunk]);
      const end = data.lastIndexOf(terminator);
      rest = data.subarray(end + 1);
      if (end > 0) yield data.subarray(0, end);
    }
    await closed;
  } finally {
    child.kill();
  }

  // An unreadable file also gives 2, but silently, and the other results stand.
  if (child.exitCode === 2 && complaint) throw new Error(complaint.trim());
  if (child.signalCode) throw new Error(`ripgrep was ended by ${child.signalCode}.`);
}
