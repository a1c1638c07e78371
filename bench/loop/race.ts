// Runs agents in lockstep against one server: each takes a step in turn, so all meet the same noise.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Contestant {
  start(baseUrl: string): { args: string[]; cwd: string; env?: object };
  /** Its names for the two tools and their argument. */
  tools: Record<'read' | 'shell', [tool: string, argument: string]>;
}

export interface Step {
  tool: 'read' | 'shell';
  value: string;
  /** What the result must hold, so that no one wins by failing. */
  expected: string;
}

/** A step lasts from the end of a response to the last byte of the next request. */
export async function race(node: string, contestants: Record<string, Contestant>, steps: Step[]) {
  const arrivals = new EventEmitter();
  const server = http.createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const body = await buffer(request);
    const [, name] = request.url.split('/');
    if (request.method === 'POST') arrivals.emit(name, { at: performance.now(), body, response });
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const nextRequest = async (name) =>
    (await once(arrivals, name, { signal: AbortSignal.timeout(60_000) }))[0];

  const lanes = [];
  try {
    for (const [name, { start, tools }] of Object.entries(contestants)) {
      const { args, cwd, env } = start(`${origin}/${name}`);
      const child = spawn(node, args, {
        cwd,
        env: { PATH: process.env.PATH, ...env },
        stdio: ['ignore', 'ignore', 'inherit'],
      });
      const lane = { name, tools, child, times: [], request: undefined };
      lanes.push(lane);
      lane.request = await nextRequest(name);
    }

    for (const [index, { tool, value, expected }] of steps.entries()) {
      // The order rotates, since whoever follows another shares the machine with its clean-up.
      for (const lane of lanes.map((_, position) => lanes[(position + index) % lanes.length])) {
        const [name, argument] = lane.tools[tool];
        const call = { name, arguments: JSON.stringify({ [argument]: value }) };
        respond(lane.request.response, {
          tool_calls: [{ index: 0, id: `call_${index}`, type: 'function', function: call }],
        });
        const answered = performance.now();
        lane.request = await nextRequest(lane.name);
        lane.times.push(lane.request.at - answered);

        const result = JSON.stringify(JSON.parse(lane.request.body).messages.at(-1));
        if (!result.includes(expected)) throw new Error(`${lane.name} failed at step ${index}: ${result}`);
      }
    }
    const results = Object.fromEntries(
      lanes.map(({ name, times, child }) => [name, { times, peakMiB: peakOf(child.pid) }]),
    );
    for (const { request, child } of lanes) {
      respond(request.response, { content: 'Done.' });
      await once(child, 'exit');
    }
    return results;
  } finally {
    for (const { child } of lanes) child.kill();
    server.close().closeAllConnections();
  }
}

function respond(response: http.ServerResponse, delta: object) {
  const usage = { prompt_tokens: 1000, completion_tokens: 20, total_tokens: 1020 };

  const chunks = [
    { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: 'tool_calls' in delta ? 'tool_calls' : 'stop' }],
      usage,
    },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(
    [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''),
  );
}

/** Only Linux tells another process's peak. */
function peakOf(pid: number) {
  const status = process.platform === 'linux' ? fs.readFileSync(`/proc/${pid}/status`, 'utf8') : '';
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024;
}
