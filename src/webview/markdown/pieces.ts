// Cuts Markdown into pieces of bounded size. While a reply streams only its last piece changes, so the cost
// of a chunk does not depend on how much came before. The cuts depend on the text alone, not on its chunks.
import type { MarkedToken } from 'marked';
import { lex } from './lexer';

/** Parsed, highlighted and laid out in a few milliseconds, and longer than nearly every block. */
export const PIECE_LENGTH = 4000;

const FENCE = /^([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?=[^`\n]*$)|~{3,})(.*)\n/m;

export type Piece =
  /** `resumed`: it starts inside a list item or a table, whose marker or header is on show already. */
  | { kind: 'prose'; source: string; resumed: boolean }
  /** A fenced block that is too long for one piece. */
  | { kind: 'code'; language: string; parts: string[] };

interface Fence {
  marker: string;
  indent: number;
}

/** The pieces that more text cannot change, and what is open where they end. */
export interface Progress {
  pieces: Piece[];
  offset: number;
  fence?: Fence;
  /** Put before the next prose to reopen its list item or table. */
  opener?: { kind: 'item' | 'table'; source: string };
}

export const START: Progress = { pieces: [], offset: 0 };

/** Goes on from `from`, which must have come from a prefix of `text`. */
export function settle(text: string, from: Progress): Progress {
  let progress = from;
  while (text.length - progress.offset > PIECE_LENGTH) {
    const window = endAtBreak(text.slice(progress.offset, progress.offset + PIECE_LENGTH));
    progress = progress.fence ? takeCode(window, progress, progress.fence) : takeProse(window, progress);
  }
  return progress;
}

/** All the pieces of `text`: the settled ones, unchanged, and the rest. */
export function finish(text: string, settled: Progress): Piece[] {
  const { fence } = settled;
  const progress = fence ? takeCode(text.slice(settled.offset), settled, fence) : settled;
  const rest = text.slice(progress.offset);
  return rest ? [...progress.pieces, prose(rest, progress)] : progress.pieces;
}

/** Ends the window at a blank line if it can, else at a line, a sentence, a word or a character. */
function endAtBreak(window: string): string {
  for (const mark of ['\n\n', '\n', '。', '. ', ' ']) {
    const index = window.lastIndexOf(mark);
    if (index > window.length / 2 || (mark === '\n' && index >= 0)) {
      return window.slice(0, index + mark.length);
    }
  }
  return window.replace(/[\ud800-\udbff]$/, '');
}

function prose(text: string, { opener }: Progress): Extract<Piece, { kind: 'prose' }> {
  const body = text.replace(/^\n+/, '');
  const resumed = opener?.kind === 'table' ? body === text : opener !== undefined && /^[ \t]/.test(body);
  return { kind: 'prose', source: resumed && opener ? opener.source + body : text, resumed };
}

function takeProse(window: string, progress: Progress): Progress {
  const { source } = prose(window, progress);
  const take = (length: number): Progress => ({
    pieces: length ? [...progress.pieces, prose(window.slice(0, length), progress)] : progress.pieces,
    offset: progress.offset + length,
  });

  // The last block, or the last item of a list, may go on past the window, so it waits for the next piece.
  const block = lex(source).findLast(({ type }) => type !== 'space');
  const item = block?.type === 'list' ? block.items.at(-1) : undefined;
  for (const last of [block, item]) {
    const start = last ? window.lastIndexOf(last.raw.trimEnd()) : 0;
    if (start > 0 && window[start - 1] === '\n') return take(start);
  }

  // One block fills the window, and has to be cut inside.
  const opener = block && openerOf(block);
  const fence = FENCE.exec(window);
  if (!fence) return { ...take(window.length), opener };

  const [line, indent = '', marker = '', language = ''] = fence;
  const { pieces, offset } = take(fence.index);
  return {
    pieces: [...pieces, { kind: 'code', language: language.trim(), parts: [] }],
    offset: offset + line.length,
    fence: { marker, indent: indent.length },
    opener,
  };
}

function openerOf(block: MarkedToken): Progress['opener'] {
  if (block.type === 'table') return { kind: 'table', source: `${block.raw.split('\n', 2).join('\n')}\n` };
  if (block.type !== 'list') return undefined;
  return { kind: 'item', source: `${/^\s*\S+/.exec(block.items.at(-1)?.raw ?? '')?.[0] ?? '-'}\n` };
}

function takeCode(window: string, progress: Progress, fence: Fence): Progress {
  const margin = `^[ \\t${fence.indent ? '>' : ''}]`;
  const closing = new RegExp(`${margin}{0,${fence.indent + 3}}${fence.marker}+[ \\t]*$`, 'm').exec(window);
  const part = window.slice(0, closing?.index).replace(new RegExp(`${margin}{0,${fence.indent}}`, 'gm'), '');

  const open = progress.pieces.at(-1);
  const pieces = progress.pieces.map((piece) =>
    piece === open && piece.kind === 'code' ? { ...piece, parts: [...piece.parts, part] } : piece,
  );
  if (!closing) return { ...progress, pieces, offset: progress.offset + window.length };
  return { pieces, offset: progress.offset + closing.index + closing[0].length, opener: progress.opener };
}
