import { diffChars, diffLines } from 'diff';
import { narrowest, type Replacement } from './replacement';

/** Beyond this many changed lines, telling the unchanged ones from them would stall the editor. */
export const MAX_CHANGED_LINES = 1000;
const MAX_CHANGED_CHARACTERS = 500;

/** Fewer characters are the same by chance, as a comma is in any two lines of code. */
const MIN_COMMON_STRETCH = 4;

/** Small replacements, in order, that turn one text into another. Both have LF line ends. */
export function difference(before: string, after: string): Replacement[] {
  const parts = diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!parts) return lineByLine(0, before, after);

  const replacements: Replacement[][] = [];
  let start = 0;
  let removed = '';
  let added = '';
  for (const part of [...parts, { value: '', added: false, removed: false }]) {
    if (part.removed) removed += part.value;
    else if (part.added) added += part.value;
    else {
      replacements.push(lineByLine(start, removed, added));
      start += removed.length + part.value.length;
      removed = added = '';
    }
  }
  return replacements.flat();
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
  const parts = diffChars(before.slice(whole.start, whole.end), whole.text, {
    maxEditLength: MAX_CHANGED_CHARACTERS,
  });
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
