import fs from 'node:fs';
import { startConversation } from '../../support/conversation';
import { nodeServer, useMcp, WAYWARD } from '../../support/mcp';

/** A conversation in a workspace whose .mcp.json has these servers. */
export async function withServers(mcpServers = {}, files = {}, options = {}) {
  const project = await startConversation({ '.mcp.json': JSON.stringify({ mcpServers }), ...files }, options);

  return {
    ...project,
    /** One turn with one call. Resolves with the call's result. */
    async use(...call: Parameters<typeof useMcp>) {
      project.server.script(useMcp(...call), 'Done.');
      await project.say('Go.');
      return project.conversation.branch.findLast(({ type }) => type === 'result');
    },
    /** What the wayward server has been sent. */
    journal: () =>
      fs.existsSync(project.at('journal')) ? String(project.read('journal')).trim().split('\n') : [],
    askedAbout: () => project.asked.map(({ action }) => action.kind),
  };
}

export const wayward = (more = {}, ...args: string[]) => ({
  ...nodeServer(WAYWARD, ...args),
  env: { JOURNAL: 'journal' },
  ...more,
});
