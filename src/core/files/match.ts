// Finds the text that an edit names. Loose matching only locates: what the old and the new text have in
// common is never written, so there the file keeps its own quotes, spaces and line ends.
import { LINE_END, withLf } from '../text/lines';
import { difference, refine } from './difference';
import type { Replacement } from './replacement';

/** Both count from 0. */
interface Place {
  line: number;
  column: number;
}

export interface Matches {
  /** The line, from 1, on which each starts. Matches that overlap are all counted. */
  lines: number[];
  loose: boolean;
  /** Makes every match into the new text, but for those that overlap an earlier one. */
  replacements: Replacement[];
  /** How many matches that is. */
  replaced: number;
}

/** How many spaces a model may have written for a tab, likeliest first. */
const TAB_WIDTHS = [4, 2, 8];

const NONE: Omit<Matches, 'loose'> = { lines: [], replacements: [], replaced: 0 };

/** The exact matches, line ends aside, or if there are none, the loose ones. `oldText` is not empty. */
export function findMatches(text: string, oldText: string, newText: string): Matches {
  const [before, after] = [withLf(oldText), withLf(newText)];
  const exact = offsetsOf(before, withLf(text));
  if (exact.length > 0) return { ...replaceAt(exact, withLf(text), text, before, after), loose: false };

  const haystack = loosen(withLf(text));
  const reindents = [
    (each: string) => each,
    ...TAB_WIDTHS.flatMap((width) => [toTabs(width), toSpaces(width)]),
  ];
  const readings = reindents.map((reindent) => {
    const needle = loosen(reindent(before));
    // Indentation that was guessed at must be the whole of the line's.
    const anchored = /^[ \t]/.test(needle) && reindent(before) !== before;
    const found = needle.trim() === '' ? [] : offsetsOf(needle, haystack);
    const offsets = found.filter((at) => !anchored || at === 0 || haystack[at - 1] === '\n');
    return replaceAt(offsets, haystack, text, trimLines(reindent(before)), trimLines(reindent(after)));
  });

  const lines = readings.flatMap((reading) => reading.lines);
  const best = readings.find((reading) => reading.lines.length > 0) ?? NONE;
  // Two tab widths that lead to different places leave it open which was meant.
  const rivals = [...new Set(lines)].filter((line) => !best.lines.includes(line));
  return { ...best, lines: [...best.lines, ...rivals], loose: true };
}

/** The replacements that give a whole file new content, keeping its line ends. */
export function rewrite(text: string, content: string): Replacement[] {
  return replaceAt([0], withLf(text), text, withLf(text), withLf(content)).replacements;
}

/** Evens out what models mistype. Every character that remains keeps its line and its column. */
export function loosen(text: string): string {
  return trimLines(text)
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/\u3002/g, '.')
    .replace(/[\u00a0\u2002-\u200a\u202f\u3000]/g, ' ');
}

function trimLines(text: string): string {
  return text.replace(/(?<![ \t])[ \t]+(?=\n)/g, '');
}

function toTabs(width: number) {
  return (text: string) =>
    text.replace(/^ +/gm, ({ length }) => '\t'.repeat(length / width) + ' '.repeat(length % width));
}

function toSpaces(width: number) {
  return (text: string) => text.replace(/^\t+/gm, ({ length }) => ' '.repeat(length * width));
}

function offsetsOf(needle: string, haystack: string): number[] {
  const offsets = [];
  for (let at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + 1)) offsets.push(at);
  return offsets;
}

/** Carries the difference between `before` and `after` from offsets in `haystack` over to the real `text`. */
function replaceAt(offsets: number[], haystack: string, text: string, before: string, after: string) {
  if (offsets.length === 0) return NONE;

  const starts = lineStarts(text);
  const offsetOf = ({ line, column }: Place) => (starts[line] ?? 0) + column;
  const placeOf = locator(haystack);
  const coarse = difference(before, after);
  const changes = haystack === withLf(text) ? coarse : coarse.flatMap((change) => refine(before, change));

  let free = 0;
  const apart = offsets.filter((offset) => {
    if (offset < free) return false;
    free = offset + before.length;
    return true;
  });

  const replacements = apart.flatMap((offset) =>
    changes.map((change) => {
      const from = placeOf(offset + change.start);
      // New lines end as this one does or, where it has no ending, as the one before.
      const next = starts[from.line + 1] ?? starts[from.line] ?? 0;
      const ending =
        text
          .slice(Math.max(0, next - 2), next)
          .match(LINE_END)
          ?.at(-1) ?? '\n';
      const end = offsetOf(placeOf(offset + change.end));
      return { start: offsetOf(from), end, text: change.text.replaceAll('\n', ending) };
    }),
  );
  return { lines: offsets.map((offset) => placeOf(offset).line + 1), replacements, replaced: apart.length };
}

function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(LINE_END), (end) => end.index + end[0].length)];
}

/** Quick as long as each offset is near the one before. */
function locator(text: string): (offset: number) => Place {
  const starts = lineStarts(text);
  let line = 0;
  return (offset) => {
    while ((starts[line] ?? 0) > offset) line--;
    while ((starts[line + 1] ?? Infinity) <= offset) line++;
    return { line, column: offset - (starts[line] ?? 0) };
  };
}
