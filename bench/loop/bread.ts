// The real core, for one turn. Its argument is JSON: the options of the agent, and what the turn starts from.
import { randomBytes } from 'node:crypto';
import { startAgent } from '../../test/support/agent';
import { earlierSteps } from './files';

const { earlier = 0, images = 0, ...options } = JSON.parse(process.argv[2]);
const agent = startAgent({ ...options, contextWindow: 10_000_000 });
Object.assign(agent.user.settings, { maxSteps: Infinity, undoCommands: options.ripgrep !== undefined });
const { session } = agent.sessions.open();
const { conversation } = session;

await conversation.write(() => {
  const reply = {
    type: 'assistant',
    text: '',
    reasoning: '',
    finish: 'complete',
    origin: agent.user.model.origin,
  };
  if (earlier > 0) conversation.append({ type: 'user', text: 'Begin.' });
  for (const { id, path, text } of earlierSteps(earlier)) {
    const calls = [{ id, name: 'read_file', arguments: JSON.stringify({ file_path: path }) }];
    const call = `${conversation.append({ ...reply, calls, usage: { input: 1000, output: 20 } }).id}.0`;
    const seen = [{ path, label: path, stamp: id }];
    conversation.append({
      type: 'result',
      call,
      status: 'ok',
      text,
      summary: path,
      action: { kind: 'read', path, label: path },
      seen,
    });
  }
});

// The most that the panel makes of a large picture.
const image = () => ({
  kind: 'image',
  name: 'photo.jpg',
  dataUrl: `data:image/jpeg;base64,${randomBytes(500_000).toString('base64')}`,
});
const { ending } = await session.send({ text: 'Go.', mentions: Array.from({ length: images }, image) });
await agent.close();
if (ending.status !== 'done') throw new Error(JSON.stringify(ending));
