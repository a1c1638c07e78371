// The hunks that a card shows and the log keeps. They are bounded, and what gives way is what did not
// change. Where part of the change must be left out too, a note says how much.
import { t } from '@vscode/l10n';
import { clip, head } from '../text/clip';
import { lineAt, withLf } from '../text/lines';
import { changedBlocks, refine, type Block } from './difference';
import { narrowest } from './replacement';

/** The diff editor has the rest. */
const MAX_CHARACTERS = 20_000;
/** Each line counts as at least this, so that there are no more than the 500 that a card draws. */
const LEAST_LINE = 42;
const CONTEXT_LINES = 3;
/** A longer line keeps only this much on each side of what changes in it. */
const LONG_LINE = 300;
const CONTEXT_CHARACTERS = 80;

const UNENDED = '\n\\ No newline at end of file';

/** Hunks with no file header. A line that starts with `\` is a note, and a last `…` says that there is more. */
export function unifiedDiff(before: string, after: string, characters = MAX_CHARACTERS): string {
  const { first, oldLines, newLines } = linesAroundChange(before, after);
  const blocks = changedBlocks(oldLines, newLines);
  const draft = (context: number) => render(blocks, oldLines, { first, context, characters });

  const roomy = draft(CONTEXT_LINES);
  const { lines, unseen } = roomy.unseen === 0 ? roomy : draft(0);
  const more = unseen > 0 ? [`\\ ${t('Changed lines not shown in full: {0}', unseen)}`, '…'] : [];
  return [...lines, ...more].join('\n');
}

/** Splitting all of a large file into lines would cost more than the rest together. */
function linesAroundChange(before: string, after: string) {
  const change = narrowest(0, before, after);
  let { start, end } = change;
  for (let line = 0; line <= CONTEXT_LINES; line++) {
    start = start < 2 ? 0 : before.lastIndexOf('\n', start - (line > 0 ? 2 : 1)) + 1;
    end = before.indexOf('\n', end) + 1 || before.length;
  }

  const linesOf = (text: string) => {
    const lines = withLf(text.slice(start, text.length - (before.length - end))).split('\n');
    const last = lines.pop();
    return last ? lines.concat(last + UNENDED) : lines;
  };
  return { first: lineAt(before, start), oldLines: linesOf(before), newLines: linesOf(after) };
}

function render(
  blocks: Block[],
  oldLines: string[],
  { first, context, characters }: { first: number; context: number; characters: number },
) {
  const unchanged = (from: number, to: number) =>
    oldLines.slice(from, to).map((line) => ` ${clip(line, LONG_LINE)}`);
  const lines: string[] = [];
  let unseen = blocks.reduce((count, { removed, added }) => count + removed.length + added.length, 0);
  let room = characters;

  for (const hunk of hunksOf(blocks, context)) {
    const [{ oldStart, newStart }] = hunk;
    const from = Math.max(0, oldStart - context);
    const body: string[] = [];
    let [at, growth] = [from, 0];

    for (const block of hunk) {
      if (room >= LONG_LINE) {
        const gap = unchanged(at, block.oldStart);
        const shown = showBlock(block, room - sizeOf(gap));
        body.push(...gap, ...shown.lines);
        room -= sizeOf(gap) + sizeOf(shown.lines);
        unseen -= shown.whole;
      }
      at = block.oldStart + block.removed.length;
      growth += block.added.length - block.removed.length;
    }
    if (body.length === 0) break;

    const below = unchanged(at, at + context);
    const length = at + below.length - from;
    const header = `@@ -${first + from},${length} +${first + from + newStart - oldStart},${length + growth} @@`;
    lines.push(header, ...body, ...below);
    room -= sizeOf([header, ...below]);
  }
  return { lines, unseen };
}

const sizeOf = (lines: string[]) =>
  lines.reduce((size, line) => size + Math.max(line.length + 1, LEAST_LINE), 0);

/** Blocks whose context would touch belong together. */
function* hunksOf(blocks: Block[], context: number): Generator<[Block, ...Block[]]> {
  let hunk: [Block, ...Block[]] | undefined;
  let end = 0;
  for (const block of blocks) {
    if (hunk && block.oldStart - end <= 2 * context) hunk.push(block);
    else {
      if (hunk) yield hunk;
      hunk = [block];
    }
    end = block.oldStart + block.removed.length;
  }
  if (hunk) yield hunk;
}

/** Each side gets its share of the room, so that what is removed cannot crowd out what is added. */
function showBlock({ removed, added }: Block, room: number) {
  const share = (room - LONG_LINE / 2) / (removed.length > 0 && added.length > 0 ? 2 : 1);
  const [oldLines, newLines] = [removed.slice(0, share / LEAST_LINE), added.slice(0, share / LEAST_LINE)];
  const short = shortenCommon(oldLines, newLines);

  const sides = short.map((side, index) => {
    const signed = side.map((line) => `${index === 0 ? '-' : '+'}${line}`);
    let used = 0;
    const whole = signed.filter((line) => (used += sizeOf([line])) <= share);
    const left = Math.floor(share - sizeOf(whole));
    const cut = signed.slice(whole.length, left < CONTEXT_CHARACTERS ? 0 : whole.length + 1);
    return { lines: [...whole, ...cut.map((line) => clip(line, left))], whole: whole.length };
  });
  return {
    lines: [
      ...sides.flatMap(({ lines }) => lines),
      ...noteOnInvisible(oldLines.slice(0, sides[0]?.lines.length), newLines),
    ],
    whole: sides.reduce((count, { whole }) => count + whole, 0),
  };
}

/** Cuts the middle out of the long stretches that both sides have. Each side keeps its number of lines. */
function shortenCommon(removed: string[], added: string[]): string[][] {
  const long = [...removed, ...added].some((line) => line.length > LONG_LINE);
  if (!long || removed.length === 0 || added.length === 0) return [removed, added];

  const before = removed.join('\n');
  const shorten = (common: string) =>
    common.replace(/[^\n]+/g, (stretch) =>
      stretch.length > 2 * CONTEXT_CHARACTERS + 1
        ? `${head(stretch, CONTEXT_CHARACTERS)}…${stretch.slice(-CONTEXT_CHARACTERS).replace(/^\p{Cs}/u, '')}`
        : stretch,
    );

  let [oldText, newText, at] = ['', '', 0];
  for (const { start, end, text } of refine(before, narrowest(0, before, added.join('\n')))) {
    const common = shorten(before.slice(at, start));
    oldText += common + before.slice(start, end);
    newText += common + text;
    at = end;
  }
  return [oldText, newText].map((text) => (text + shorten(before.slice(at))).split('\n'));
}

/** Spells out the first difference between lines that look the same. */
function noteOnInvisible(removed: string[], added: string[]): string[] {
  const looks = (line = '') =>
    line.normalize('NFKC').replace(/[\s\p{Cc}\p{Default_Ignorable_Code_Point}]/gu, '');
  const index = removed.findIndex((line, each) => line !== added[each] && looks(line) === looks(added[each]));
  const [before, after] = [removed[index], added[index]];
  if (before === undefined || after === undefined) return [];

  const { start, end, text } = narrowest(0, before, after);
  const spell = (part: string) =>
    JSON.stringify(head(part, 20)).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  return [
    `\\ ${t('White space or invisible characters: {0} becomes {1}', spell(before.slice(start, end)), spell(text))}`,
  ];
}
