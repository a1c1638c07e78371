// bubblewrap is the sandbox of Auto mode on Linux.
import path from 'node:path';
import { fetchProgram } from './conda.mjs';
import { findOnPath } from './processes.mjs';

/** Its arguments for a program that gets the whole disk, and a network of loopback alone. */
export const OFFLINE = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];

/** PATH, with bubblewrap fetched and added at its end on a Linux that lacks it. */
export async function pathWithBubblewrap() {
  const { PATH } = process.env;
  if (process.platform !== 'linux' || findOnPath(['bwrap'])) return PATH;
  return [PATH, path.dirname(await fetchProgram('bwrap', 'bubblewrap'))].join(path.delimiter);
}
