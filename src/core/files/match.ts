// Finds the text that an edit names. Loose matching only locates: what the old and the new text have in
// common is never written, so there the file keeps its own quotes, spaces and line ends.
import { clip } from '../text/clip';
import { LINE_END, lineAt, withLf } from '../text/lines';
import { difference, refine } from './difference';
import type { Replacement } from './replacement';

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

/** Of a text that is not found, so many lines are looked for, within so much of the file. */
const NEAREST = { lines: 20, context: 2, characters: 50_000 };
const MAX_QUOTED_LINE = 300;

/** What models mistype, by the plain character that they write for it. Full-width forms are besides these. */
const LOOK_ALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/, "'"],
  [/[\u201c-\u201f]/, '"'],
  [/[\u2010-\u2015\u2212]/, '-'],
  [/\u3002/, '.'],
  [/[\u00a0\u2002-\u200a\u202f\u3000]/, ' '],
];
const MISTYPED = new RegExp(
  ['[\\uff01-\\uff5e]', ...LOOK_ALIKES.map(([{ source }]) => source)].join('|'),
  'g',
);

const NONE: Omit<Matches, 'loose'> = { lines: [], replacements: [], replaced: 0 };

/** The exact matches, line ends aside, or if there are none, the loose ones. `oldText` is not empty. */
export function findMatches(text: string, oldText: string, newText: string): Matches {
  const [before, after] = [withLf(oldText), withLf(newText)];
  const exact = findExactly(text, before, after);
  if (exact.lines.length > 0) return { ...exact, loose: false };

  const haystack = loosen(withLf(text));
  const reindents = [
    (each: string) => each,
    ...TAB_WIDTHS.flatMap((width) => [toTabs(width), toSpaces(width)]),
  ];
  const spellings = new Map(reindents.toReversed().map((reindent) => [reindent(before), reindent]));
  const readings = reindents
    .filter((reindent) => spellings.get(reindent(before)) === reindent)
    .map((reindent) => {
      const needle = loosen(reindent(before));
      // Indentation that was guessed at must be the whole of the line's.
      const anchored = /^[ \t]/.test(needle) && reindent(before) !== before;
      const found = needle.trim() === '' ? [] : offsetsOf(needle, haystack);
      const offsets = found.filter((at) => !anchored || at === 0 || haystack[at - 1] === '\n');
      if (offsets.length === 0) return NONE;

      const from = trimLines(reindent(before));
      const changes = difference(from, trimLines(reindent(after))).flatMap((change) => refine(from, change));
      return replaceAt(offsets, haystack, text, from, changes);
    });

  const lines = readings.flatMap((reading) => reading.lines);
  const best = readings.find((reading) => reading.lines.length > 0) ?? NONE;
  // Two tab widths that lead to different places leave it open which was meant.
  const rivals = [...new Set(lines)].filter((line) => !best.lines.includes(line));
  return { ...best, lines: [...best.lines, ...rivals], loose: true };
}

/** Only the stretch in which the longest line occurs can hold a match, and in a large file that is mostly short. */
function findExactly(text: string, before: string, after: string) {
  const longest = before.split('\n').reduce((most, line) => (line.length > most.length ? line : most));
  const first = text.indexOf(longest);
  if (first < 0) return NONE;

  // A line end may take two characters, and the line above may have to lend its own.
  const from = text.lastIndexOf('\n', Math.max(0, text.lastIndexOf('\n', first - 2 * before.length) - 1));
  const start = from <= 0 ? 0 : from + 1;
  const end = text.indexOf('\n', text.lastIndexOf(longest) + 2 * before.length) + 1 || text.length;
  const stretch = text.slice(start, end);
  const plain = withLf(stretch);

  const found = replaceAt(offsetsOf(before, plain), plain, stretch, before, difference(before, after));
  const above = lineAt(text, start) - 1;
  for (const replacement of found.replacements) {
    replacement.start += start;
    replacement.end += start;
  }
  return { ...found, lines: found.lines.map((line) => line + above) };
}

/** The replacements that give a whole file new content, keeping its line ends. */
export function rewrite(text: string, content: string): Replacement[] {
  const plain = withLf(text);
  return replaceAt([0], plain, text, plain, difference(plain, withLf(content))).replacements;
}

/** Evens out what models mistype. Every character that remains keeps its line and its column. */
export function loosen(text: string): string {
  return trimLines(text).replace(
    MISTYPED,
    (character) => LOOK_ALIKES.find(([kind]) => kind.test(character))?.[1] ?? character.normalize('NFKC'),
  );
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

/** Carries the changes to `before` from each of its offsets in `haystack` over to the real `text`. */
function replaceAt(
  offsets: number[],
  haystack: string,
  text: string,
  before: string,
  changes: Replacement[],
) {
  const locate = locator(haystack, text);
  const lines: number[] = [];
  const replacements: Replacement[] = [];
  let [free, replaced] = [0, 0];

  for (const offset of offsets) {
    lines.push(locate(offset).line);
    if (offset < free) continue;
    free = offset + before.length;
    replaced++;
    for (const change of changes) {
      const { offset: start, ending } = locate(offset + change.start);
      replacements.push({
        start,
        end: locate(offset + change.end).offset,
        text: change.text.replaceAll('\n', ending),
      });
    }
  }
  return { lines, replacements, replaced };
}

/** From an offset in `haystack` to the same line and column of `text`. It reads no further than it is asked. */
function locator(haystack: string, text: string) {
  const lineEnd = new RegExp(LINE_END);
  const [looseStarts, starts] = [[0], [0]];
  let [line, ended] = [0, false];

  return (offset: number) => {
    while (!ended && (looseStarts.at(-1) ?? 0) <= offset) {
      ended = !lineEnd.test(text);
      if (ended) break;
      looseStarts.push(haystack.indexOf('\n', looseStarts.at(-1)) + 1);
      starts.push(lineEnd.lastIndex);
    }
    while ((looseStarts[line] ?? 0) > offset) line--;
    while ((looseStarts[line + 1] ?? Infinity) <= offset) line++;

    // New lines end as this one does or, where it has no ending, as the one before.
    const next = starts[line + 1] ?? starts[line] ?? 0;
    const ending = text.endsWith('\r\n', next) ? '\r\n' : (text[next - 1] ?? '\n');
    return { line: line + 1, offset: (starts[line] ?? 0) + offset - (looseStarts[line] ?? 0), ending };
  };
}

/** The numbered lines of a file that look most like a text that is not in it. */
export function nearestLines(text: string, wanted: string): string[] {
  const sought = wanted.split(LINE_END).slice(0, NEAREST.lines);
  const soughtWords = new Map<string, Set<number>>();
  sought.forEach((line, index) => {
    for (const word of words(line)) soughtWords.set(word, (soughtWords.get(word) ?? new Set()).add(index));
  });

  // In a large file, the word that first comes latest is likely the rarest, and so the best lead.
  const leads =
    sought
      .join(' ')
      .match(/[\p{L}\d_]+/gu)
      ?.sort((a, b) => b.length - a.length) ?? [];
  const lead = Math.max(0, ...leads.slice(0, 8).map((word) => text.indexOf(word)));
  const start = lead < NEAREST.characters ? 0 : text.lastIndexOf('\n', lead - NEAREST.characters) + 1;
  const lines = text.slice(start, lead + NEAREST.characters).split(LINE_END);

  // Each word that a line shares with the text votes for the line on which the text would then start.
  const votes = new Float32Array(lines.length);
  lines.forEach((line, number) => {
    const own = words(line);
    for (const word of own) {
      for (const index of soughtWords.get(word) ?? []) {
        const start = Math.max(0, number - index);
        votes[start] = (votes[start] ?? 0) + 1 / Math.sqrt(own.size);
      }
    }
  });

  const best = votes.indexOf(votes.reduce((most, each) => Math.max(most, each)));
  return numberedLines(
    lines,
    best - NEAREST.context,
    best + sought.length + NEAREST.context,
    lineAt(text, start),
  );
}

/** From index `from` up to `to`, as far as there are such lines. `first` is the number of the first of all. */
export function numberedLines(lines: readonly string[], from: number, to: number, first = 1): string[] {
  const start = Math.max(0, from);
  return lines
    .slice(start, to)
    .map((line, index) => `${first + start + index}\t${clip(line, MAX_QUOTED_LINE)}`);
}

/** Outside ASCII each character counts as a word, since Chinese has no spaces. */
function words(line: string): Set<string> {
  return new Set(
    loosen(line.slice(0, MAX_QUOTED_LINE))
      .toLowerCase()
      .match(/[a-z\d]+|\S/gu),
  );
}
