// node scripts/run.mjs bench/wires/main.ts --url <base URL> --model <name>
// Runs a turn that needs a tool on each wire of a real server, and then continues it on the next wire.
import { parseArgs } from 'node:util';
import { main } from '../../scripts/lib/main.mjs';
import { EndpointModel } from '../../src/core/model/endpoint-model';
import { APIS } from '../../src/core/model/providers';
import { startAgent } from '../../test/support/agent';
import { writeFiles } from '../../test/support/editor/folders';
import { temporaryFolder } from '../../test/support/temporary';

/** A small model does not call a tool every time, which is no fault of a wire. */
const TRIES = 6;

await main(async () => {
  const text = { type: 'string' } as const;
  const { url, model } = parseArgs({ options: { url: text, model: text } }).values;
  if (!url || !model) throw new Error('Give --url and --model. The key, if any, comes from BREAD_EVAL_KEY.');
  const modelOn = (api) =>
    new EndpointModel({ baseUrl: url, model, api, apiKey: process.env.BREAD_EVAL_KEY });

  const root = writeFiles(temporaryFolder(), { 'notes.txt': 'The door is green.\n' });
  const { sessions, user, close } = startAgent({ roots: [root], storage: temporaryFolder() });
  user.settings.maxSteps = 2;
  user.answer = () => ({ choice: 'deny' });

  async function say(session, api, words: string) {
    user.model = modelOn(api);
    const start = session.conversation.branch.length;
    const { ending, reply } = await session.send({ text: words, mentions: [] });
    const entries = session.conversation.branch.slice(start);
    const results = entries.filter(({ type, status }) => type === 'result' && status === 'ok').length;
    const usage = JSON.stringify(entries.findLast(({ type }) => type === 'assistant')?.usage);
    console.log(
      `${api}: ${ending.message ?? ending.status}, ${results} results, ${usage}, ${JSON.stringify(reply.slice(0, 80))}`,
    );
    return { answered: ending.status === 'done', results };
  }

  async function works(api, next) {
    for (let tries = 0; tries < TRIES; tries++) {
      const { session } = sessions.open();
      const { answered, results } = await say(
        session,
        api,
        'Which colour is the door? Read notes.txt to find out.',
      );
      if (answered && results > 0) return (await say(session, next, 'Thank you. Now say goodbye.')).answered;
    }
    return false;
  }

  for (const [index, api] of APIS.entries()) {
    const next = APIS[(index + 1) % APIS.length];
    const passed = await works(api, next);
    console.log(`${passed ? 'passed' : 'FAILED'}: a tool on ${api}, and then a message on ${next}\n`);
    if (!passed) process.exitCode = 1;
  }
  await close();
});
