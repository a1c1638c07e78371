/** A query may hold spaces, so only its length tells that the user has gone on to write something else. */
const MENTION = /(?<![\w.])[@＠]((?!\s)[^@＠\n]{0,80})$/;
const LOOK_BACK = 100;

export interface Trigger {
  kind: 'command' | 'mention';
  /** The offset of the `/` or the `@`. */
  start: number;
  query: string;
}

/** What the text before the caret asks to complete. `attached` are the mentions that are complete already. */
export function findTrigger(text: string, caret: number, attached: string[]): Trigger | undefined {
  if (/^\/[a-z]*$/i.test(text)) return { kind: 'command', start: 0, query: text.slice(1) };

  const end = Math.min(caret, text.length);
  const query = MENTION.exec(text.slice(Math.max(0, end - LOOK_BACK), end))?.[1];
  if (query === undefined || attached.some((label) => query.startsWith(`${label} `))) return undefined;
  return { kind: 'mention', start: end - query.length - 1, query };
}
