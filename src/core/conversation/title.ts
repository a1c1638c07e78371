import { clip } from '../text/clip';
import type { Entry } from './entries';

const MAX_TITLE = 80;

export const asTitle = (text: string) => clip(text.replace(/\s+/g, ' ').trim(), MAX_TITLE);

/** A conversation is titled from its first message until the user names it. */
export function titleOf(entries: readonly Entry[]): string {
  const first = entries.find((entry) => entry.type === 'user');
  return asTitle(first?.text ?? '') || asTitle(first?.attachments?.[0]?.label ?? '');
}
