import { structuredPatch } from 'diff';
import { clip } from '../text/clip';
import { countLines, linesThatFit, withLf } from '../text/lines';
import { MAX_CHANGED_LINES } from './difference';

/** A card shows this much, and the log stores it. The diff editor has the rest. */
const MAX_CHARACTERS = 20_000;
const MAX_LINE_LENGTH = 1000;

/** Hunks with no file header. A last line of `…` says that there is more. */
export function unifiedDiff(before: string, after: string): string {
  const [from, to] = [withLf(before), withLf(after)];
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const hunks = structuredPatch('', '', from, to, undefined, undefined, options)?.hunks ?? [
    wholesale(from, to),
  ];

  const lines = hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines.map((line) => clip(line, MAX_LINE_LENGTH)),
  ]);
  const shown = linesThatFit(lines, MAX_CHARACTERS);
  return [...shown, ...(shown.length < lines.length ? ['…'] : [])].join('\n');
}

/** All from the first line that differs, as removed and added. */
function wholesale(before: string, after: string) {
  const linesOf = (text: string) => text.split('\n').slice(0, countLines(text));
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const differing = oldLines.findIndex((line, index) => line !== newLines[index]);
  const same = differing < 0 ? oldLines.length : differing;
  return {
    oldStart: same + 1,
    oldLines: oldLines.length - same,
    newStart: same + 1,
    newLines: newLines.length - same,
    lines: [
      ...oldLines.slice(same).map((line) => `-${line}`),
      ...newLines.slice(same).map((line) => `+${line}`),
    ],
  };
}
