// npm run eval -- --url <base URL> --model <name> [--rounds 3] [--only <text>] [--verbose]
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { main } from '../../scripts/lib/main.mjs';
import type { Approval } from '../../src/core/turn/activity';
import { textOf } from '../../src/core/conversation/request';
import { parseAddress } from '../../src/core/model/address';
import { checkConnection } from '../../src/core/model/check-connection';
import { EndpointModel } from '../../src/core/model/endpoint-model';
import { startAgent } from '../../test/support/agent';
import { writeFiles } from '../../test/support/editor/folders';
import { ripgrep } from '../../test/support/programs';
import { temporaryFolder } from '../../test/support/temporary';
import { TASKS, type Task } from './tasks';

/** Enough for the longest task twice over. A model that needs more is lost. */
const MAX_STEPS = 10;
const TURN_TIMEOUT_MS = 300_000;

const USAGE = `Usage: npm run eval -- --url <base URL> --model <name> [--rounds <count>] [--only <text>] [--verbose]
The key comes from the provider's usual variable, or from BREAD_EVAL_KEY.`;

await main(async () => {
  const text = { type: 'string' } as const;
  const options = { url: text, model: text, only: text, rounds: text, verbose: { type: 'boolean' } } as const;
  const { url, model, only = '', rounds = '1', verbose } = parseArgs({ options }).values;
  const tasks = TASKS.filter(({ name }) => name.includes(only));
  if (!url || !model || !/^[1-9]\d*$/.test(rounds) || tasks.length === 0) throw new Error(USAGE);

  const variables = ['BREAD_EVAL_KEY', ...(parseAddress(url).provider.keyVariables ?? [])];
  const endpoint = { baseUrl: url, model, apiKey: variables.map((name) => process.env[name]).find(Boolean) };
  delete process.env.BREAD_EVAL_KEY;
  await checkConnection(new EndpointModel(endpoint), AbortSignal.timeout(TURN_TIMEOUT_MS));

  const total = { passes: 0, steps: 0, tokens: 0 };
  const print = (name: string, { passes, steps, tokens }, tries: number) =>
    console.log(
      `${`${passes}/${tries}`.padStart(5)} passed ${String(steps).padStart(4)} steps ${String(tokens).padStart(7)} tokens  ${name}`,
    );

  for (const task of tasks) {
    const counts = { passes: 0, steps: 0, tokens: 0 };
    for (let round = 0; round < Number(rounds); round++) {
      const result = await attempt(task, endpoint, verbose);
      for (const sum of [counts, total]) for (const name in sum) sum[name] += result[name];
    }
    print(task.name, counts, Number(rounds));
  }
  print(`in all, with ${model}`, total, tasks.length * Number(rounds));
});

async function attempt(task: Task, endpoint, verbose: boolean) {
  const [root, storage] = [writeFiles(temporaryFolder(), task.files), temporaryFolder()];
  const [replies, ran] = [[], []];
  let [steps, tokens] = [0, 0];

  function answer({ action }: Approval) {
    const listed =
      action.kind === 'command' && !action.folder.outside && task.commands?.includes(action.command.trim());
    if (listed) ran.push(action.command);
    const accepted = action.kind === 'change' && task.edits && !action.target.outside;
    return { choice: listed || accepted ? 'allow' : 'deny' } as const;
  }

  for (const text of task.messages) {
    const agent = startAgent({ ...endpoint, roots: [root], storage, ripgrep: await ripgrep() });
    Object.assign(agent.user.settings, { answer, maxSteps: MAX_STEPS });
    await agent.user.model.learn();
    const { session } = agent.sessions.open('task');
    session.subscribe((event) => {
      if (event.type !== 'entry') return;
      const { entry } = event;
      if (verbose && entry.type !== 'note')
        console.log(`    ${entry.type}: ${JSON.stringify(entry.ending ?? textOf(entry)).slice(0, 400)}`);
      if (entry.type !== 'assistant') return;
      steps++;
      tokens += entry.usage ? entry.usage.input + entry.usage.output : 0;
    });

    const timer = setTimeout(() => void session.stop(), TURN_TIMEOUT_MS);
    replies.push((await session.send({ text, mentions: [] })).reply);
    clearTimeout(timer);
    await agent.close();
  }

  const file = (name: string) =>
    fs.existsSync(path.join(root, name)) ? fs.readFileSync(path.join(root, name)) : undefined;
  const permission = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  const passes = (script: string) =>
    spawnSync(process.execPath, [permission, `--allow-fs-read=${root}`, script], {
      cwd: root,
      env: {},
      timeout: 10_000,
    }).status === 0;
  return { passes: Number(task.judge({ replies, ran, file, passes })), steps, tokens };
}
