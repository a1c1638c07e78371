import { onTestFinished } from 'vitest';
import type { Ports } from '../../src/core/create-agent';
import { transcriptOf } from '../../src/core/transcript/transcript';
import { startAgent } from './agent';
import { textOf } from './model-rules';
import { startModelServer, type ModelServerOptions } from './model-server';
import { ripgrep } from './programs';
import { createWorkspace } from './workspace';

/** A workspace, a scripted server, and a window with a new conversation open. All are gone when the test ends. */
export async function startConversation(
  files = {},
  options: ModelServerOptions & { knownWindow?: number; ports?: Partial<Ports> } = {},
) {
  const folder = createWorkspace({ '../home/': '', ...files });
  const server = await startModelServer(options);
  onTestFinished(server.close);
  const program = await ripgrep();

  /** Another window on the same storage. After a restart, it is the only one. */
  function openWindow(id?: string, roots = [folder.root]) {
    const storage = folder.at('../storage');
    const agent = startAgent({
      baseUrl: server.url,
      roots,
      storage,
      ripgrep: program,
      contextWindow: options.knownWindow,
      ports: options.ports,
    });
    onTestFinished(agent.close);

    const { session } = agent.sessions.open(id);
    const { conversation } = session;
    const asked = [];
    session.subscribe((event) => event.type === 'approval' && asked.push(event.approval));
    return {
      ...agent,
      session,
      conversation,
      asked,
      id: conversation.id,
      say: (text: string, mentions = [], turn = {}) => session.send({ text, mentions }, turn),
      items: () => transcriptOf(conversation, session.turn, 0, conversation.branch.length),
      logFile: () => agent.history.list().find((each) => each.id === conversation.id).file,
    };
  }

  const lastMessages = () => server.requests.at(-1).messages;
  return {
    ...folder,
    ...openWindow(),
    server,
    openWindow,
    /** The last request, after its system message, as "role: text". */
    sent: () =>
      lastMessages()
        .slice(1)
        .map((message) => `${message.role}: ${textOf(message)}`),
    results: () =>
      lastMessages()
        .filter(({ role }) => role === 'tool')
        .map(textOf),
  };
}
