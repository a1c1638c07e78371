// The least that an agent can be: the SDK, a list of messages and two tools. Arguments: the base URL, the folder,
// and how many reads it has made already.
import { spawn } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { OpenAI } from 'openai';
import { earlierSteps } from './files';

const [baseURL, cwd, earlier = 0] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey: 'unused' });
const actions = {
  read: (args) => fs.readFile(path.join(cwd, args.path), 'utf8'),
  bash: (args) =>
    text(spawn('bash', ['-c', args.command], { cwd, stdio: ['ignore', 'pipe', 'ignore'] }).stdout),
};
const tools = Object.keys(actions).map((name) => ({ type: 'function', function: { name } }));
const messages = [{ role: 'user', content: 'Go.' }];
for (const { id, path, text: content } of earlierSteps(Number(earlier))) {
  const call = { id, type: 'function', function: { name: 'read', arguments: JSON.stringify({ path }) } };
  messages.push({ role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: id, content });
}

for (;;) {
  const call = { id: '', type: 'function', function: { name: '', arguments: '' } };
  for await (const chunk of await client.chat.completions.create({
    model: 'm',
    stream: true,
    tools,
    messages,
  })) {
    const [part] = chunk.choices[0]?.delta.tool_calls ?? [];
    call.id ||= part?.id ?? '';
    call.function.name += part?.function.name ?? '';
    call.function.arguments += part?.function.arguments ?? '';
  }
  if (!call.id) break;

  const content = await actions[call.function.name](JSON.parse(call.function.arguments));
  messages.push({ role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content });
}
