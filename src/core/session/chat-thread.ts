// Finds a Chat thread's place in its conversation. Chat keeps what a finished turn returned, but nothing of
// a turn that was stopped or that threw, so those are found again by their text.
import type { Conversation } from '../conversation/conversation';

export interface Bookmark {
  conversation: string;
  /** The last entry of the turn. */
  entry: string | null;
}

export interface PastRequest {
  prompt: string;
  bookmark: Bookmark | undefined;
}

/** The entry after which the thread goes on. After Chat's retry or edit, that is not the newest. */
export function placeOf(conversation: Conversation, past: readonly PastRequest[]): string | null {
  const marked = past.findLastIndex(({ bookmark }) => bookmark);
  const entry = past[marked]?.bookmark?.entry ?? null;
  let place = entry && conversation.get(entry) ? afterTurn(conversation, entry) : null;

  for (const { prompt } of past.slice(marked + 1)) {
    const message = conversation.messagesAfter(place).findLast(({ text }) => text === prompt.trim());
    if (message) place = afterTurn(conversation, message.id);
  }
  return place;
}

/** The end of an entry's turn, and of the turns that went on from it in the panel, which Chat knows nothing of. */
function afterTurn(conversation: Conversation, id: string): string {
  for (;;) {
    id = conversation.endOfTurn(id);
    const next = conversation.messagesAfter(id).at(-1);
    if (!next || next.face === 'chat') return id;
    id = next.id;
  }
}
