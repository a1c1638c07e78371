// Turns what the user typed and mentioned into an entry. Attachments are read by the tools, through the gate.
import { t } from '@vscode/l10n';
import type { Draft as Input, Mention } from '../../protocol';
import { budgetOf, fixedTokens } from '../agent/budget';
import { runCall } from '../agent/call';
import type { Turn } from '../agent/turn';
import { lastAttached, UNCHANGED } from '../conversation/context';
import { newId, type Attachment, type Draft, type EntryOf, type SeenFile } from '../conversation/entries';
import { estimateEntries } from '../conversation/tokens';
import { labelOf } from './mention-label';

/** Where the window is not known, a message is held to the largest that is usual. */
const LARGEST_WINDOW = 1_000_000;

/** Throws, with a message for the user, when the model cannot take it. */
export async function prepareMessage(
  turn: Turn,
  { text, mentions }: Input,
  original?: EntryOf<'user'>,
): Promise<Draft<EntryOf<'user'>>> {
  const { contextWindow = LARGEST_WINDOW, images } = turn.model.traits();
  if (images === false && mentions.some((mention) => mention.kind === 'image')) {
    throw new Error(
      t('{0} does not take images. Remove the image, or choose another model.', turn.model.origin.model),
    );
  }

  const attachments = [...(original?.attachments ?? [])];
  const seen = [...(original?.seen ?? [])];
  for (const mention of mentions) attachments.push(await attach(turn, mention, seen));
  turn.signal.throwIfAborted();

  const message = {
    type: 'user' as const,
    text: text.trim(),
    ...(attachments.length > 0 && { attachments, seen }),
    ...(original?.queued && { queued: original.queued }),
  };
  const size = estimateEntries([{ ...message, id: '', parent: null, time: 0 }]);
  const room = Math.max(0, Math.floor(budgetOf(contextWindow).request - fixedTokens(turn.tools)));
  if (size <= room) return message;
  throw new Error(
    t(
      "This message was not sent: it is about {0} tokens, and the model's window has room for {1}. Shorten it, or save it as a file and mention that.",
      size,
      room,
    ),
  );
}

async function attach(turn: Turn, mention: Mention, seen: SeenFile[]): Promise<Attachment> {
  const label = labelOf(mention);
  if (mention.kind === 'image') return { kind: 'image', label, dataUrl: mention.dataUrl };

  const [name, args] = callFor(mention);
  const result = await runCall(turn, newId(), { name, arguments: JSON.stringify(args) });
  if (result.status !== 'ok')
    return { kind: 'text', label: t('{0} (not attached)', label), text: result.text };

  // The open file goes with every message, so only its changes should cost anything.
  const earlier = lastAttached(turn.conversation.context.entries, label);
  seen.push(...(result.seen ?? []));
  return { kind: 'text', label, text: earlier?.text === result.text ? UNCHANGED : result.text };
}

function callFor(mention: Exclude<Mention, { kind: 'image' }>): [string, object] {
  switch (mention.kind) {
    case 'file': {
      const { path, lines } = mention;
      return ['read_file', { file_path: path, offset: lines?.[0], limit: lines && lines[1] - lines[0] + 1 }];
    }
    case 'folder':
      return ['list_dir', { path: mention.path }];
    case 'problems':
      return ['diagnostics', {}];
  }
}
