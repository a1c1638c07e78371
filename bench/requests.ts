// What the requests cost: the size of the first, and whether each extends the last.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { startAgent } from '../test/support/agent';
import { writeFiles } from '../test/support/editor/folders';
import { textOf } from '../test/support/model-rules';
import { startModelServer } from '../test/support/model-server';
import { read } from '../test/support/steps';
import { temporaryFolder } from '../test/support/temporary';

const TURNS = 10;
const STEPS = 500;
const FILES = 7;
const MAX_TOKENS = 2800;

export async function measure() {
  const [root, storage] = [temporaryFolder(), temporaryFolder()];
  const server = await startModelServer({ record: false });
  let [steps, breaks, tokens, tools, previous] = [0, 0, 0, 0, ''];

  server.respond((request) => {
    tools = request.tools.length;
    tokens ||= countTokens(request.messages.map(textOf).join('') + JSON.stringify(request.tools));
    // The messages come last, so a request that extends another starts with all of it but its closing marks.
    const body = JSON.stringify(request);
    if (!body.startsWith(previous.slice(0, -']}'.length))) breaks++;
    previous = body;

    const file = `${++steps % FILES}.txt`;
    writeFiles(root, { [file]: `As of step ${steps}\n` });
    return steps % (STEPS / TURNS) === 0 ? 'Done.' : { reasoning: 'Look again.', ...read(file) };
  });

  // Each turn is a restart.
  for (let turn = 0; turn < TURNS; turn++) {
    const agent = startAgent({ baseUrl: server.url, roots: [root], storage });
    await agent.sessions.open('one').session.send({ text: 'Hello', mentions: [] });
    await agent.close();
  }
  await server.close();

  return [
    {
      name: `First request, with ${tools} tools`,
      result: `${tokens} tokens`,
      goal: `at most ${MAX_TOKENS}`,
      met: tokens <= MAX_TOKENS,
    },
    {
      name: `Prefix breaks in ${steps} steps, with re-reads and restarts`,
      result: breaks,
      goal: '0',
      met: breaks === 0 && steps === STEPS,
    },
  ];
}
