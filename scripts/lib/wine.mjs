// A Windows for the tests: Wine, with Windows' own Node and ripgrep, and a copy of the project on its drive C.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { OFFLINE, pathWithBubblewrap } from './bubblewrap.mjs';
import { findOnPath, run } from './processes.mjs';
import { cache, root } from './project.mjs';

const NODE = 'nodejs=20.20.0';
/** The one in VS Code 1.139. */
const RIPGREP = '@vscode/ripgrep-universal@1.18.0';

const home = path.join(cache, 'wine');
const onDrive = (name) => path.join(home, 'prefix/drive_c', name);

/** C:\bread */
export const projectCopy = onDrive('bread');

const env = {
  PATH: process.env.PATH,
  HOME: home,
  LANG: 'C.UTF-8',
  NO_COLOR: '1',
  WINEPREFIX: path.join(home, 'prefix'),
  WINEPATH: String.raw`C:\node;C:\ripgrep\package\bin\win32-x64`,
  WINEDEBUG: '-all',
  // Else it offers to download .NET and a browser, and adds to the desktop's menus.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
};

/** Wine 8 lacks the socket option TCP_KEEPALIVE, and so would fail every connection that `fetch` makes. */
const NO_KEEP_ALIVE = `import net from 'node:net'; net.Socket.prototype.setKeepAlive = function () { return this; };`;

const npm = (cwd, ...args) => run('npm', [...args, '--loglevel=error'], { cwd });

/** Sets up what is missing, which at first takes a few minutes, and copies the source as it is now. */
export async function prepareWine() {
  if (process.platform !== 'linux' || process.arch !== 'x64') throw new Error('This needs Linux on x64.');
  await installWine();

  await unlessMade(env.WINEPREFIX, 'Windows 10', makeWindows);
  await unlessMade(onDrive('node'), NODE, fetchNode);
  await unlessMade(onDrive('ripgrep'), RIPGREP, fetchRipgrep);

  copySource();
  const locked = fs.readFileSync(path.join(root, 'package-lock.json'), 'utf8');
  await unlessMade(path.join(projectCopy, 'node_modules'), locked, () =>
    npm(projectCopy, 'ci', '--include=dev', '--os=win32', '--ignore-scripts', '--no-bin-links', '--no-audit'),
  );
}

export const WINE_CRASHED = 99;

/** Ends when the program does, or Wine's server, without which the program would wait for ever. */
const WATCHED = `wineserver --persistent; (wineserver --wait; exit ${WINE_CRASHED}) & wine "$@" & wait -n`;

/** Runs Windows' Node in the copy of the project, and resolves with its exit code. */
export async function runInWine(args) {
  // Under Wine, Node cannot write to a pipe of Linux's.
  const logFile = path.join(home, 'output.log');
  const log = fs.openSync(logFile, 'w');
  // Wine cannot end a tree of processes. In a namespace of their own, all end with the first.
  const alone = [...OFFLINE, '--unshare-pid', '--proc', '/proc'];
  const node = spawn('bwrap', [...alone, 'bash', '-c', WATCHED, 'bash', 'C:/node/node.exe', ...args], {
    cwd: projectCopy,
    env: {
      ...env,
      PATH: await pathWithBubblewrap(),
      NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(NO_KEEP_ALIVE)}`,
    },
    stdio: ['ignore', log, log],
  });
  const [[code]] = await Promise.all([
    once(node, 'exit'),
    run('tail', ['--follow', '--lines=+1', `--pid=${node.pid}`, logFile]),
  ]);
  return code ?? 1;
}

/** Makes `folder` anew, unless it was made whole from this very `recipe`. */
async function unlessMade(folder, recipe, make) {
  const marker = path.join(folder, '.complete');
  if (fs.existsSync(marker) && fs.readFileSync(marker, 'utf8') === recipe) return;

  console.log(`Setting up ${path.relative(root, folder)}…`);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  await make(folder);
  fs.writeFileSync(marker, recipe);
}

async function installWine() {
  if (findOnPath(['wine']) && findOnPath(['ld'])) return;
  if (process.getuid() !== 0 || !findOnPath(['apt-get'])) {
    throw new Error('Wine and ld must be on PATH. On Debian, install wine, wine64 and binutils.');
  }
  await run('apt-get', ['update', '-qq']);
  await run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'wine', 'wine64', 'binutils'], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}

async function makeWindows() {
  await run('wine', ['wineboot', '--init'], { env });
  await run('wine', ['winecfg', '-v', 'win10'], { env });
  await run('wineserver', ['--wait'], { env });

  // Wine's PowerShell runs nothing and exits with 0. Without it, a test that needs one cannot pass by mistake.
  fs.rmSync(onDrive('windows/system32/WindowsPowerShell'), { recursive: true, force: true });

  // Programs in Rust, such as ripgrep and Vite's bundler, get random numbers from a library that Wine 8 lacks.
  const library = onDrive('windows/system32/bcryptprimitives.dll');
  if (fs.existsSync(library)) return;
  const definition = path.join(home, 'bcryptprimitives.def');
  fs.writeFileSync(definition, 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n');
  await run('ld', ['-m', 'i386pep', '--shared', '--entry=0', '-o', library, definition]);
}

function fetchNode(folder) {
  if (!findOnPath(['micromamba']))
    throw new Error('micromamba must be on PATH: https://mamba.readthedocs.io');
  const source = ['--platform=win-64', '--override-channels', '--channel=conda-forge'];
  return run('micromamba', ['create', '--yes', '--quiet', `--prefix=${folder}`, ...source, NODE], {
    env: { ...process.env, CONDA_OVERRIDE_WIN: '10' },
  });
}

async function fetchRipgrep(folder) {
  fs.mkdirSync(folder);
  await npm(folder, 'pack', RIPGREP);
  const [archive] = fs.readdirSync(folder);
  await run('tar', ['-xzf', archive, 'package/bin/win32-x64'], { cwd: folder });
  fs.rmSync(path.join(folder, archive));
}

function copySource() {
  const sourceIn = (folder) =>
    fs.readdirSync(folder).filter((name) => !/^(\..*|node_modules|dist|.*\.vsix)$/.test(name));

  fs.mkdirSync(projectCopy, { recursive: true });
  for (const name of sourceIn(projectCopy)) fs.rmSync(path.join(projectCopy, name), { recursive: true });
  for (const name of sourceIn(root)) {
    fs.cpSync(path.join(root, name), path.join(projectCopy, name), { recursive: true });
  }
}
