import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { root } from './project.mjs';

const windows = process.platform === 'win32';

/** The full path of the first of `names` that is on PATH. */
export function findOnPath(names, searchPath = process.env.PATH ?? '') {
  const folders = searchPath.split(path.delimiter).filter(Boolean);
  const endings = windows ? ['.exe', '.cmd', '.bat'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((end) => path.resolve(folder, name + end))))
    .find(isProgram);
}

export function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The line that makes cmd.exe run a batch file with these arguments. No Windows path holds a quote. */
export function batchCommand(file, args) {
  // A percent sign expands even inside quotes, and backslashes before a quote would escape it.
  const quote = (word) =>
    `"${word.replace(/(\\*)(%|$)/g, (_, slashes, end) => slashes + slashes + (end && '"^%"'))}"`;
  return [file, ...args].map(quote).join(' ');
}

/** Spawns a program in the project's root. On Windows `npm` and `code` are batch files, which need a shell. */
function start(program, args, options = {}) {
  const settings = { cwd: root, stdio: 'inherit', ...options };
  return windows && /\.(cmd|bat)$/i.test(program)
    ? spawn(batchCommand(program, args), { ...settings, shell: true })
    : spawn(program, args, settings);
}

/** Runs a program to its end, and resolves with its exit code. */
export async function exitCodeOf(program, args, options) {
  const [code] = await once(start(program, args, options), 'exit');
  return code ?? 1;
}

/** Runs a program to its end, and throws if it fails. */
export async function run(program, args, options) {
  const code = await exitCodeOf(program, args, options);
  if (code !== 0)
    throw new Error(`"${[path.basename(program), ...args].join(' ')}" exited with code ${code}.`);
}
