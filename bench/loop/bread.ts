// The real core, for one turn. Arguments: the base URL, the folder, the storage, and ripgrep if Undo is on.
import { startAgent } from '../../test/support/agent';

const [baseUrl, root, storage, ripgrep] = process.argv.slice(2);
const agent = startAgent({ baseUrl, roots: [root], storage, ripgrep, contextWindow: 1_000_000 });
Object.assign(agent.user.settings, { maxSteps: Infinity, undoCommands: ripgrep !== undefined });

const { ending } = await agent.sessions.open().session.send({ text: 'Go.', mentions: [] });
await agent.close();
if (ending.status !== 'done') throw new Error(JSON.stringify(ending));
