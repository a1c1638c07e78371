// `@bread`. It finds the thread's conversation, hands the request to its session, and draws the events.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Session, SendOptions } from '../../core/session/session';
import { placeOf, type Bookmark } from '../../core/session/chat-thread';
import type { TurnResult } from '../../core/session/session';
import type { Parts } from '../parts';
import { mentionsIn } from './references';
import { ChatResponse, plain } from './response';
import { withStopButton } from './stop-button';
import { conversationOf, newThreadId, pastRequests } from './threads';

const PARTICIPANT = 'bread.chat';

/** An editor may lack the Chat API, and the panel must work all the same. */
export function registerParticipant(parts: Parts, icon: vscode.Uri): vscode.Disposable {
  const { chat } = vscode as { chat?: Partial<typeof vscode.chat> };
  const participant = chat?.createChatParticipant?.(PARTICIPANT, (...args) =>
    withStopButton(() => handle(parts, ...args)),
  );
  if (!participant) return vscode.Disposable.from();

  participant.iconPath = icon;
  participant.followupProvider = {
    provideFollowups: ({ metadata }) =>
      metadata?.paused ? [{ prompt: '', command: 'continue', label: l10n.t('Continue') }] : [],
  };
  return vscode.Disposable.from(participant);
}

async function handle(
  parts: Parts,
  request: vscode.ChatRequest,
  context: vscode.ChatContext,
  stream: vscode.ChatResponseStream,
  token: vscode.CancellationToken,
): Promise<vscode.ChatResult> {
  if (request.command === 'clear') {
    stream.markdown(l10n.t('Started a new conversation. The earlier one is in the history.'));
    return { metadata: { conversation: newThreadId(), entry: null } satisfies Bookmark };
  }

  const past = pastRequests(context, PARTICIPANT);
  const id = conversationOf(request, past, parts.agent.history);

  return parts.sessions.using(id, async (session) => {
    // After Stop, Chat takes the next message while the last turn may still be winding down.
    if (session.turn?.options.face === 'chat') await session.stop();
    await session.refresh();
    const place = placeOf(session.conversation, past);

    const response = new ChatResponse(stream, session);
    const unsubscribe = session.subscribe((event) => response.draw(event));
    const cancellation = token.onCancellationRequested(() => void session.stop());
    try {
      const result = token.isCancellationRequested
        ? undefined
        : await run(parts, session, request, place, response);
      const entry = result?.recorded ? (session.conversation.branch.at(-1)?.id ?? null) : place;
      if (result) response.finish(result);
      return {
        metadata: { conversation: id, entry, paused: result?.ending.status === 'paused' },
        errorDetails:
          result?.ending.status === 'failed' ? { message: plain(result.ending.message) } : undefined,
      };
    } finally {
      cancellation.dispose();
      unsubscribe();
    }
  });
}

/** Undefined where no turn ran. */
async function run(
  parts: Parts,
  session: Session,
  request: vscode.ChatRequest,
  place: string | null,
  response: ChatResponse,
): Promise<TurnResult | undefined> {
  const { models, undo, dialogs } = parts;
  const options = { face: 'chat' as const, model: () => models.forChat(request.model) };
  dialogs.noteSent();
  if (request.command && place) session.switchTo(place);

  switch (request.command) {
    case 'continue':
      return session.resume(options);
    case 'compact': {
      const result = await session.compact(options);
      if (result.ending.status !== 'done') return result;
      if (!result.recorded) response.say(l10n.t('There is nothing to summarise yet.'));
      return undefined;
    }
    case 'undo':
    case 'redo':
      response.say((await undo.restoreNext(session, request.command)).text);
      return undefined;
    case 'help':
      response.help();
      return undefined;
    default:
      return send(parts, session, request, { ...options, after: place }, response);
  }
}

async function send(
  { undo, agent }: Parts,
  session: Session,
  request: vscode.ChatRequest,
  options: SendOptions & { after: string | null },
  response: ChatResponse,
): Promise<TurnResult | undefined> {
  if (!request.prompt.trim()) {
    response.help();
    return undefined;
  }
  if (!(await undo.offerBeforeRewind(session, options.after))) {
    response.say(l10n.t('The message was not sent.'));
    return undefined;
  }
  const mentions = await mentionsIn(request, agent.workspace);
  return session.send({ text: request.prompt, mentions }, options);
}
