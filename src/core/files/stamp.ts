// A stamp records which text the model saw, and how much of it: the text's hash, and after a colon the
// number of lines read from the top, unless that was all of them.
import { createHash } from 'node:crypto';

export const ALL_LINES = Infinity;

export function stampOf(text: string, linesSeen: number): string {
  return linesSeen === ALL_LINES ? hash(text) : `${hash(text)}:${linesSeen}`;
}

/** How many lines of this very text the model knows. Undefined if it saw none, or another text. */
export function linesSeen(text: string, stamp: string | undefined): number | undefined {
  const [seen, lines] = stamp?.split(':') ?? [];
  if (seen === undefined || seen !== hash(text)) return undefined;
  return lines === undefined ? ALL_LINES : Number(lines);
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 16);
}
