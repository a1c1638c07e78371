// Reads what git already holds. A repository is untrusted, so only commands that neither write
// nor run filters are used: `git status` and `git diff` do one or the other.
import { execFile } from 'node:child_process';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { forEachPaced, type DiskEntry } from './scan';

/** A slower git is treated as none. */
const TIMEOUT_MILLISECONDS = 20_000;

/** Files whose bytes git may have rewritten, other than their line ends, are left out. */
const UNFILTERED = ':(attr:!filter !ident !working-tree-encoding)';

/** One record of `git ls-files --stage --debug -z`, for a regular file that is not in a merge. */
const INDEX_RECORD =
  /^100\d{3} ([0-9a-f]+) 0\t([^\0]+)\0 {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+)/gm;

export interface GitBlob {
  gitFolder: string;
  id: string;
  /** Of the file on disk. */
  size: number;
}

/** The blobs of those files that are still as git's index saw them. Empty where git cannot tell. */
export async function findBlobs(
  repository: string,
  files: ReadonlyMap<string, DiskEntry>,
): Promise<Map<DiskEntry, GitBlob>> {
  const blobs = new Map<DiskEntry, GitBlob>();
  try {
    const gitFolder = String(await git(['-C', repository, 'rev-parse', '--absolute-git-dir'])).trimEnd();
    // Merely reading a split index makes git touch its shared part.
    if ((await readdir(gitFolder)).some((name) => name.startsWith('sharedindex.'))) return blobs;
    const indexed = (await stat(join(gitFolder, 'index'))).mtimeMs;
    const index = await git(['-C', repository, 'ls-files', '--stage', '--debug', '-z', '--', UNFILTERED]);

    // Several times faster than joining each name.
    const prefix = join(repository, sep);
    await forEachPaced(String(index).matchAll(INDEX_RECORD), ([, id = '', name = '', ...numbers]) => {
      const entry = files.get(prefix + (sep === '/' ? name : name.replaceAll('/', sep)));
      if (entry && entry.changed < indexed && matchesIndex(entry, numbers.map(Number))) {
        blobs.set(entry, { gitFolder, id, size: entry.size });
      }
    });
  } catch {
    // With no git, or a repository that it refuses, the files are copied instead.
  }
  return blobs;
}

/** Each file's bytes, in order; undefined where git has lost them or they cannot be what was on disk. */
export async function readBlobs(
  gitFolder: string,
  blobs: readonly GitBlob[],
): Promise<(Buffer | undefined)[]> {
  const ids = blobs.map(({ id }) => `${id}\n`).join('');
  let rest = await git([`--git-dir=${gitFolder}`, 'cat-file', '--batch'], ids).catch(() => Buffer.alloc(0));

  return blobs.map(({ size }) => {
    const start = rest.indexOf('\n') + 1;
    const length = / blob (\d+)\n$/.exec(rest.toString('latin1', 0, start))?.[1];
    const bytes = length === undefined ? undefined : rest.subarray(start, start + Number(length));
    rest = rest.subarray(bytes ? start + bytes.length + 1 : start);
    return bytes && asOnDisk(bytes, size);
  });
}

/** Git may have turned CRLF into LF. The size tells whether it did so on every line or on none. */
function asOnDisk(blob: Buffer, size: number): Buffer | undefined {
  if (blob.length === size) return blob;
  const withCrlf = Buffer.from(blob.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');
  return withCrlf.length === size ? withCrlf : undefined;
}

function matchesIndex(entry: DiskEntry, [cSeconds, cNanos, mSeconds, mNanos, size]: number[]): boolean {
  const at = (time: number, seconds = 0, nanos = 0) => Math.abs(time - seconds * 1000 - nanos / 1e6) < 0.01;
  // On Windows git records the time of creation instead.
  const sameChange = process.platform === 'win32' || at(entry.changed, cSeconds, cNanos);
  return entry.size === size && at(entry.modified, mSeconds, mNanos) && sameChange;
}

function git(args: string[], input = ''): Promise<Buffer> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name));
  const options = {
    // Windows looks for a program in the current folder first, so that is never the repository.
    cwd: dirname(process.execPath),
    // A partial clone would fetch a missing object, with a program that its config names.
    env: { ...Object.fromEntries(inherited), GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' },
    encoding: 'buffer' as const,
    maxBuffer: 256 * 1024 * 1024,
    timeout: TIMEOUT_MILLISECONDS,
    windowsHide: true,
  };
  const safely = ['--no-optional-locks', '--no-replace-objects', '-c', 'core.fsmonitor='];

  return new Promise((resolve, reject) => {
    const child = execFile('git', [...safely, ...args], options, (error: Error | null, output) =>
      error ? reject(error) : resolve(output),
    );
    // A git that has already ended is reported through the callback.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export function isInGitFolder(path: string): boolean {
  // Windows drops a name's trailing dots and spaces.
  return /[\\/]\.git[. ]*([\\/]|$)/i.test(path);
}
