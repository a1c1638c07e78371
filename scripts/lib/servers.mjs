// Starting and stopping the servers that scripts run on loopback.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Generous, for a cold disk or a busy machine. A server that dies is noticed at once. */
const START_TIMEOUT_MS = 120_000;
const POLL_MS = 100;

/** `preferred` if it is free, else 0, with which a server takes any free port. */
export async function portOrAny(preferred) {
  const server = net.createServer().listen(preferred, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return 0;
  }
  await new Promise((resolve) => server.close(resolve));
  return preferred;
}

const isRunning = (child) => child.exitCode === null && child.signalCode === null;

/**
 * Starts a server, and resolves once its own log matches `listening`, whose first group is its address. An answer
 * on the port would not do: it could come from another program. If it never matches, throws with the end of the log.
 */
export async function spawnServer(program, args, { env, logFile, listening }) {
  const log = fs.openSync(logFile, 'w');
  const server = spawn(program, args, { env, stdio: ['ignore', log, log] });
  fs.closeSync(log);
  await once(server, 'spawn');

  const readLog = () => fs.readFileSync(logFile, 'utf8');
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (isRunning(server) && performance.now() < deadline) {
    const [, address] = listening.exec(readLog()) ?? [];
    if (address) return { server, address };
    await sleep(POLL_MS);
  }
  killTree(server);
  throw new Error(`The server did not start. The end of ${logFile}:\n${readLog().slice(-2000)}`);
}

/** Ends a child and its descendants. Terminals start their own sessions, so a process group would miss them. */
export function killTree(child) {
  if (!isRunning(child)) return;
  if (process.platform === 'win32')
    return void spawnSync('taskkill', ['/T', '/F', '/PID', String(child.pid)]);

  const listing = spawnSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).stdout ?? '';
  const rows = listing.split('\n').map((row) => row.trim().split(/\s+/).map(Number));
  const tree = [child.pid];
  for (const parent of tree) tree.push(...rows.filter(([, ppid]) => ppid === parent).map(([pid]) => pid));

  for (const pid of tree) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
}
