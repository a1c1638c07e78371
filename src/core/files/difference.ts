// Where two texts differ. No input makes this slow: past a limit it settles for a coarser answer.
import { diffArrays, diffChars } from 'diff';
import { wholeLines } from '../text/lines';
import { narrowest, type Replacement } from './replacement';

/** Lines that give way to others. The places count from 0. */
export interface Block {
  oldStart: number;
  newStart: number;
  removed: string[];
  added: string[];
}

/** The search for the smallest difference takes time with the square of its size. */
const MAX_EDITS = 300;
/** It is sought among this many lines or characters at most. */
const MAX_LENGTH = 20_000;

/** Fewer characters are the same by chance, as a comma is in any two lines of code. */
const MIN_COMMON_STRETCH = 4;

export function changedBlocks(before: string[], after: string[]): Block[] {
  const small = before.length <= MAX_LENGTH && after.length <= MAX_LENGTH;
  const parts = small ? diffArrays(before, after, { maxEditLength: MAX_EDITS }) : undefined;
  if (!parts) return roughBlocks(before, after);

  let open: Block = { oldStart: 0, newStart: 0, removed: [], added: [] };
  const blocks = [open];
  for (const { value, added, removed } of parts) {
    if (added) open.added.push(...value);
    else if (removed) open.removed.push(...value);
    else {
      const oldStart = open.oldStart + open.removed.length + value.length;
      const newStart = open.newStart + open.added.length + value.length;
      blocks.push((open = { oldStart, newStart, removed: [], added: [] }));
    }
  }
  return blocks.filter(({ removed, added }) => removed.length + added.length > 0);
}

/** In one pass: each block ends at the nearest line that the two sides share again. */
function roughBlocks(before: string[], after: string[]): Block[] {
  const blocks: Block[] = [];
  for (let [oldStart, newStart] = [0, 0]; oldStart < before.length || newStart < after.length;) {
    if (before[oldStart] === after[newStart]) {
      oldStart++;
      newStart++;
      continue;
    }

    let [oldEnd, newEnd] = nextCommonLine(before, oldStart, after, newStart);
    while (oldEnd > oldStart && newEnd > newStart && before[oldEnd - 1] === after[newEnd - 1]) {
      oldEnd--;
      newEnd--;
    }
    blocks.push({
      oldStart,
      newStart,
      removed: before.slice(oldStart, oldEnd),
      added: after.slice(newStart, newEnd),
    });
    [oldStart, newStart] = [oldEnd, newEnd];
  }
  return blocks;
}

function nextCommonLine(
  before: string[],
  oldStart: number,
  after: string[],
  newStart: number,
): [number, number] {
  const [oldPlaces, newPlaces] = [new Map<string, number>(), new Map<string, number>()];
  const reach = Math.min(MAX_LENGTH, Math.max(before.length - oldStart, after.length - newStart));

  for (let step = 0; step < reach; step++) {
    const [oldLine = '', newLine = ''] = [before[oldStart + step], after[newStart + step]];
    if (isTelling(oldLine) && !oldPlaces.has(oldLine)) oldPlaces.set(oldLine, oldStart + step);
    if (isTelling(newLine) && !newPlaces.has(newLine)) newPlaces.set(newLine, newStart + step);

    const [inOld, inNew] = [oldPlaces.get(newLine), newPlaces.get(oldLine)];
    if (inOld !== undefined) return [inOld, newStart + step];
    if (inNew !== undefined) return [oldStart + step, inNew];
  }
  return [before.length, after.length];
}

const isTelling = (line: string) => line.trim().length >= MIN_COMMON_STRETCH;

/** Small replacements, in order, that turn one text into another. Both have LF line ends. */
export function difference(before: string, after: string): Replacement[] {
  const lines = wholeLines(before);
  let [line, start] = [0, 0];

  return changedBlocks(lines, wholeLines(after)).flatMap(({ oldStart, removed, added }) => {
    for (; line < oldStart; line++) start += lines[line]?.length ?? 0;
    return lineByLine(start, removed.join(''), added.join(''));
  });
}

/** Lines that changed one for one are compared in pairs, so that each keeps its own ending. */
function lineByLine(start: number, before: string, after: string): Replacement[] {
  const [oldLines, newLines] = [before.split('\n'), after.split('\n')];
  if (oldLines.length !== newLines.length) return [narrowest(start, before, after)];

  return oldLines.flatMap((line, index) => {
    const replacement = narrowest(start, line, newLines[index] ?? '');
    start += line.length + 1;
    return line === newLines[index] ? [] : [replacement];
  });
}

/** Splits a replacement around each stretch that it would only write again. */
export function refine(before: string, whole: Replacement): Replacement[] {
  const small = whole.end - whole.start <= MAX_LENGTH && whole.text.length <= MAX_LENGTH;
  const parts =
    small && diffChars(before.slice(whole.start, whole.end), whole.text, { maxEditLength: MAX_EDITS });
  if (!parts) return [whole];

  let open = { start: whole.start, end: whole.start, text: '' };
  const replacements = [open];
  for (const { value, added, removed } of parts) {
    if (!added && !removed && value.length >= MIN_COMMON_STRETCH) {
      const start = open.end + value.length;
      replacements.push((open = { start, end: start, text: '' }));
    } else {
      if (!added) open.end += value.length;
      if (!removed) open.text += value;
    }
  }
  return replacements;
}
