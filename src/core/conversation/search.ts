import fs from 'node:fs/promises';

import { clip } from '../text/clip';
import { escapeRegExp } from '../text/escape-regexp';
import { parseJson, readAs } from '../text/json';
import { entrySchema, type Entry } from './entries';
import type { Listing } from './history';
import { textOf } from './request';

export interface Hit extends Listing {
  /** Absent when only the title matches. */
  match?: { entry: string; line: string };
}

/** How much of a long line shows before the match, and in all. */
const LEAD = 30;
const MAX_LINE = 160;

/** Finds the conversations that hold the text, in any letter case, with the first matching line of each. */
export async function* searchHistory(
  listings: readonly Listing[],
  query: string,
  cancelled = () => false,
): AsyncGenerator<Hit> {
  const inText = new RegExp(escapeRegExp(query), 'iu');
  const inBytes = bytePattern(query);

  for (const listing of listings) {
    if (cancelled()) return;
    const bytes = await fs.readFile(listing.file, 'latin1').catch(() => '');
    const match = firstMatch(bytes, inBytes, inText);
    if (match || inText.test(listing.title)) yield { ...listing, match };
  }
}

/** Decoding and parsing cost the most, so the raw bytes are searched first, one character a byte. */
function bytePattern(query: string): RegExp {
  const asStored = (text: string) =>
    escapeRegExp(Buffer.from(JSON.stringify(text).slice(1, -1)).toString('latin1'));
  const characters = Array.from(query, (character) => {
    const forms = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    return character < '\x80' ? asStored(character) : `(?:${[...forms].map(asStored).join('|')})`;
  });
  return new RegExp(characters.join(''), 'gi');
}

function firstMatch(bytes: string, inBytes: RegExp, inText: RegExp): Hit['match'] {
  inBytes.lastIndex = 0;
  for (let found; (found = inBytes.exec(bytes));) {
    const start = bytes.lastIndexOf('\n', found.index) + 1;
    const end = bytes.indexOf('\n', found.index) + 1 || bytes.length;
    inBytes.lastIndex = end;

    const entry = readAs(entrySchema, parseJson(Buffer.from(bytes.slice(start, end), 'latin1').toString()));
    const line = entry && matchingLine(entry, inText);
    if (line) return { entry: entry.id, line };
  }
  return undefined;
}

function matchingLine(entry: Entry, pattern: RegExp): string | undefined {
  const text = entry.type === 'note' || entry.type === 'restore' ? '' : textOf(entry);
  const index = text.search(pattern);
  if (index === -1) return undefined;

  const lineStart = text.lastIndexOf('\n', index) + 1;
  const start = Math.max(lineStart, index - LEAD);
  const [line = ''] = text.slice(start, start + MAX_LINE + 1).split('\n');
  return clip(`${start > lineStart ? '…' : ''}${line.trim()}`.toWellFormed(), MAX_LINE);
}
