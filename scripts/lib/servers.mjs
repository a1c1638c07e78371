// Starting and stopping the servers that scripts run on loopback.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Generous, for a cold disk or a busy machine. A server that dies is noticed at once. */
const START_TIMEOUT_MS = 120_000;
const POLL_MS = 100;

/** `preferred` if it is free, else any free port. */
export async function freePort(preferred = 0) {
  const server = net.createServer().listen(preferred, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  }
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const isRunning = (child) => child.exitCode === null && child.signalCode === null;

/** Resolves once `url` answers. If it never does, ends the server and throws with the end of its log. */
export async function waitForServer(child, url, logFile) {
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  while (isRunning(child) && !signal.aborted) {
    if (await fetch(url, { signal }).catch(() => undefined)) return;
    await sleep(POLL_MS);
  }
  killTree(child);
  throw new Error(`The server for ${url} did not start:\n${fs.readFileSync(logFile, 'utf8').slice(-2000)}`);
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
