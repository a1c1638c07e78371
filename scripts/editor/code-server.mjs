import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { killTree, spawnServer } from '../lib/servers.mjs';
import { installArguments, profileArguments } from './profile.mjs';

/** conda-forge's launcher splits arguments at spaces and takes any `node` from PATH, so go around it. */
function commandOf(launcher) {
  const prefix = path.dirname(path.dirname(fs.realpathSync(launcher)));
  const direct = ['bin/node', 'share/code-server/out/node/entry.js'].map((file) => path.join(prefix, file));
  return direct.every((file) => fs.existsSync(file)) ? direct : [launcher];
}

/** Installs `packages` in the profile and serves it on loopback. Without a `password`, anyone local may enter. */
export async function startCodeServer({ launcher, profile, packages, env, password, port = 0, args = [] }) {
  const config = path.join(profile, 'config.yaml');
  const auth = password ? `auth: password\npassword: "${password}"` : 'auth: none';
  fs.mkdirSync(path.join(profile, 'extensions'), { recursive: true });
  fs.writeFileSync(config, `bind-addr: 127.0.0.1:${port}\n${auth}\n`, { mode: 0o600 });

  const [program, ...common] = [...commandOf(launcher), '--config', config, ...profileArguments(profile)];
  if (packages.length > 0)
    await promisify(execFile)(program, [...common, ...installArguments(packages)], { env });

  const flags = ['--disable-telemetry', '--disable-update-check', '--disable-proxy', '--log=info', ...args];
  const { server, address } = await spawnServer(program, [...common, ...flags], {
    env,
    logFile: path.join(profile, 'server.log'),
    listening: /HTTP server listening on (http:\/\/[\d.]+:\d+)\//,
  });
  return { origin: address, process: server, stop: () => killTree(server) };
}
