// Reading a text a page at a time, and knowing afterwards how much of it the model has in view.
//
// Each read or change leaves a stamp in the log, which stands alone, since the others may be summarised away:
//   hash             all of the text with this hash
//   hash:1.1-80.1    a page, from one line and column up to another, or with nothing after the dash to the end
//   hash<earlier     an edit: all of the text, if all of the earlier one was known
//   hash:80          the first 80 lines, as the first release wrote it
import { createHash } from 'node:crypto';
import { head } from '../text/clip';
import { linesThatFit, withLf } from '../text/lines';

/** Both count from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface Page {
  /** Each starts with its number and a tab. */
  lines: string[];
  /** Where the next page starts, unless the text ends here. */
  next: Position | undefined;
}

type Pieces = Iterable<string> | AsyncIterable<string>;

/** Whole lines where they fit, and otherwise part of one. Holds no more of the text than one piece. */
export async function takePage(
  pieces: Pieces,
  from: Position,
  most: { lines: number; characters: number },
): Promise<Page> {
  const text = await textFrom(pieces, from, most.characters);
  const available = text.split('\n');
  if (available.at(-1) === '') available.pop();

  // Its number makes a line that `textFrom` cut short too long to fit, so none passes for whole.
  const numbered = available.slice(0, most.lines).map((line, index) => `${from.line + index}\t${line}`);
  const lines = linesThatFit(numbered, most.characters);
  if (lines.length === available.length) return { lines, next: undefined };
  if (lines.length > 0) return { lines, next: { line: from.line + lines.length, column: 1 } };

  const number = `${from.line}\t`;
  const part = head(text, most.characters - number.length - 1);
  return { lines: [number + part], next: { line: from.line, column: from.column + part.length } };
}

async function textFrom(pieces: Pieces, from: Position, length: number): Promise<string> {
  let linesToSkip = from.line - 1;
  let columnsToSkip = from.column - 1;
  let afterCr = false;
  let text = '';

  for await (const raw of pieces) {
    const piece = withLf(afterCr && raw.startsWith('\n') ? raw.slice(1) : raw);
    if (raw) afterCr = raw.endsWith('\r');

    let at = 0;
    let end = piece.indexOf('\n');
    for (; linesToSkip > 0 && end >= 0; linesToSkip--) {
      at = end + 1;
      end = piece.indexOf('\n', at);
    }
    if (linesToSkip > 0) continue;

    const skipped = Math.min(columnsToSkip, (end < 0 ? piece.length : end) - at);
    columnsToSkip = end < 0 ? columnsToSkip - skipped : 0;
    text += piece.slice(at + skipped, at + skipped + length - text.length);
    if (text.length === length) break;
  }
  return text;
}

/** The model has all of the text or, given `editedFrom`, as much as it had of that one. */
export function stampOfText(text: string, editedFrom?: string): string {
  return editedFrom === undefined ? hash(text) : `${hash(text)}<${hash(editedFrom)}`;
}

export function stampOfPage(text: string, from: Position, next: Position | undefined): string {
  return `${hash(text)}:${from.line}.${from.column}-${next ? `${next.line}.${next.column}` : ''}`;
}

/** How much of this very text the stamps show, the oldest first. `stale` says that all are of another. */
export function howMuchSeen(text: string, stamps: readonly string[]): 'all' | 'part' | 'stale' | 'none' {
  if (stamps.length === 0) return 'none';

  const pages = new Map<string, Stretch[]>();
  for (const stamp of stamps) {
    const [, own = '', kind, rest = ''] = /^([^:<]*)([:<])?(.*)/.exec(stamp) ?? [];
    const whole = kind === undefined || (kind === '<' && leavesNoGap(pages.get(rest) ?? []));
    const stretches = whole ? [WHOLE] : kind === ':' ? [readStretch(rest)] : [];
    pages.set(own, [...(pages.get(own) ?? []), ...stretches]);
  }

  const stretches = pages.get(hash(text));
  return !stretches ? 'stale' : leavesNoGap(stretches) ? 'all' : 'part';
}

/** From one place up to another, each as a number that keeps their order. */
type Stretch = [from: number, to: number];

/** No line of a file that can be edited is longer. */
const MAX_COLUMNS = 2 ** 25;
const placeOf = (line: number, column = 1) => line * MAX_COLUMNS + column;
const WHOLE: Stretch = [placeOf(1), Infinity];

function readStretch(written: string): Stretch {
  const [from = '', to] = written.split('-');
  const read = (place: string) => placeOf(...(place.split('.').map(Number) as [number, number]));
  return to === undefined ? [placeOf(1), placeOf(Number(from) + 1)] : [read(from), to ? read(to) : Infinity];
}

function leavesNoGap(stretches: Stretch[]): boolean {
  let reached = placeOf(1);
  for (const [from, to] of stretches.toSorted(([a], [b]) => a - b)) {
    if (from <= reached) reached = Math.max(reached, to);
  }
  return reached === Infinity;
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 16);
}
