import { t } from '@vscode/l10n';
import type { Item } from '../protocol';

/** Enough for an ordinary answer. A longer one is better read in the transcript, at the user's own pace. */
const MAX_SPOKEN = 2000;

/**
 * What a screen reader should say about a change to the transcript. History that comes into view is not
 * news, but an approval that waits always is.
 */
export function announce(
  { order, changed }: { order: string[]; changed: Item[] },
  previous: (id: string) => Item | undefined,
  isLive: boolean,
): string {
  const firstKnown = order.findIndex((id) => previous(id));
  const recent = new Set(isLive ? order.slice(Math.max(firstKnown, 0)) : []);

  return changed
    .filter((item) => recent.has(item.id) || item.kind === 'call')
    .flatMap((item) => {
      const news = newsOf(item);
      return news && news !== newsOf(previous(item.id)) ? [news] : [];
    })
    .join('\n');
}

function newsOf(item: Item | undefined): string | undefined {
  switch (item?.kind) {
    case 'reply':
      if (item.streaming || !item.text) return undefined;
      return t('Bread Agent replied: {0}', item.text.slice(0, MAX_SPOKEN));
    case 'call':
      return item.approval && t('Waiting for your approval: {0}', item.title);
    case 'notice':
      return item.text;
    default:
      return undefined;
  }
}
