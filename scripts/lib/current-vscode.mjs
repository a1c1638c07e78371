// A recent VS Code for the tests. conda-forge's code-server is months behind, so this one comes from npm.
import fs from 'node:fs';
import path from 'node:path';
import { fetchProgram } from './conda.mjs';
import { withLock } from './lock.mjs';
import { findOnPath, run } from './processes.mjs';
import { cache } from './project.mjs';

/** code-server 4.N is VS Code 1.N, and runs only on the Node that it names. */
const VERSION = '4.139.1';
const NODE = 'nodejs=24';

/** The editor does not start without these. The rest of its native modules come built, or are not used. */
const TO_COMPILE = ['@vscode/native-watchdog', '@vscode/spdlog'];

/** The launcher, in a folder that is laid out as conda-forge's is. The first call takes a few minutes. */
export async function currentCodeServer() {
  const prefix = path.join(cache, 'programs', `code-server-${VERSION}`);
  const launcher = path.join(prefix, 'bin/code-server');
  await withLock(`${prefix}.lock`, () => fs.existsSync(launcher) || install(prefix, launcher));
  return launcher;
}

async function install(prefix, launcher) {
  const missing = ['make', 'c++', 'python3'].filter((name) => !findOnPath([name]));
  if (missing.length > 0) throw new Error(`Building code-server needs ${missing.join(' and ')} on PATH.`);

  const node = await fetchProgram('node', NODE);
  const nodePrefix = path.dirname(path.dirname(node));
  const env = {
    ...process.env,
    PATH: [path.dirname(node), process.env.PATH].join(path.delimiter),
    // Else node-gyp downloads the headers.
    npm_config_nodedir: nodePrefix,
    CPATH: path.join(nodePrefix, 'include'),
    JOBS: 'max',
  };
  const npm = (cwd, ...args) => run('npm', [...args, '--loglevel=error'], { cwd, env });

  console.log(`Fetching code-server ${VERSION} from npm…`);
  const server = path.join(prefix, 'share/code-server');
  fs.rmSync(prefix, { recursive: true, force: true });
  for (const folder of [server, path.dirname(launcher)]) fs.mkdirSync(folder, { recursive: true });

  const archive = path.join(prefix, `code-server-${VERSION}.tgz`);
  await npm(prefix, 'pack', `code-server@${VERSION}`);
  await run('tar', ['-xzf', archive, '-C', server, '--strip-components=1']);
  fs.rmSync(archive);

  for (const folder of ['.', 'lib/vscode', 'lib/vscode/extensions']) {
    const options = ['--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
    await npm(path.join(server, folder), 'install', ...options);
  }
  await npm(path.join(server, 'lib/vscode'), 'rebuild', ...TO_COMPILE);

  // The launcher is written last, so that a fetch that was cut short does not count.
  fs.symlinkSync(path.relative(path.dirname(launcher), node), path.join(prefix, 'bin/node'));
  const script = 'exec "${0%/*}/node" "${0%/*}/../share/code-server/out/node/entry.js" "$@"';
  fs.writeFileSync(launcher, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
