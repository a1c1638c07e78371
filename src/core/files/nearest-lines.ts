import { clip } from '../text/clip';
import { LINE_END } from '../text/lines';
import { loosen } from './match';

const MAX_LINES = 20;
const MAX_LINE_LENGTH = 300;
const CONTEXT = 2;

/** The numbered lines of a file that look most like a text that is not in it. */
export function nearestLines(text: string, wanted: string): string[] {
  const lines = text.split(LINE_END);
  const sought = wanted.split(LINE_END).slice(0, MAX_LINES);
  const soughtWords = new Map<string, Set<number>>();
  sought.forEach((line, index) => {
    for (const word of words(line)) soughtWords.set(word, (soughtWords.get(word) ?? new Set()).add(index));
  });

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
  return numberedLines(lines, best - CONTEXT, best + sought.length + CONTEXT);
}

/** From index `from` up to `to`, as far as there are such lines. */
export function numberedLines(lines: readonly string[], from: number, to: number): string[] {
  const first = Math.max(0, from);
  return lines.slice(first, to).map((line, index) => `${first + index + 1}\t${clip(line, MAX_LINE_LENGTH)}`);
}

/** Outside ASCII each character counts as a word, since Chinese has no spaces. */
function words(line: string): Set<string> {
  return new Set(
    loosen(line.slice(0, MAX_LINE_LENGTH))
      .toLowerCase()
      .match(/[a-z\d]+|\S/gu),
  );
}
