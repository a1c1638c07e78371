// Two slips with which a model ruins a file: a comment such as "rest unchanged" in place of the lines
// themselves, and read_file's line numbers copied back in. Each is judged against the old text, since the same
// words are innocent where nothing is lost.
import { clip } from '../text/clip';
import { countLines, LINE_END } from '../text/lines';
import { changedBlocks } from './difference';

/** A comment that fills its line, in any syntax, or an aside in brackets. `...rest,` is code. */
const OWN_LINE =
  /^(?:\/[/*]|[#;%*(（[【<…。⋯]|--|::|\{[/#-]|=begin|["']{3}|["'!]\s|\.{3}(?:\s|$|[\p{L} ]+\.{3}|\w+ of )|@?rem\s|dnl\s)/iu;
const TRAILING = /(?:\/\/|\/\*|<!--|\s#|\s--)(.*)/;
/** In a document, or inside a comment of several lines, the stand-in is a bare sentence. */
const SENTENCE = /^\p{L}[\p{L} ]*[.。…]*$/u;
const ELLIPSIS = /\.{3}|…|。{3}|⋯/;
const PYTHON_STUB = /:\s+\.{3}$/gm;
/** A longer comment explains something. */
const MAX_COMMENT = 120;

const THE_REST = String.raw`\b(?:rest|remainder|else)\b|其[余餘]|剩[余餘下]|[余餘]下|以下`;
const OTHER =
  String.raw`${THE_REST}|\b(?:remaining|existing|previous|original|others?|above|below)\b|` +
  '其[他它]|原[有来來先]|[现現已]有|以上|[上下前后後][面文续續]|之[前后後]';
const SAME =
  String.raw`\b(?:un(?:changed|modified|touched)|omitted|elided|not (?:shown|changed)|no (?:other )?changes?|intact|identical|kept|` +
  String.raw`(?:stays?|remains?|is|are)(?: exactly)? the same|same as (?:before|above|the original|original)|as (?:before|above|is|it was|they [aw]e?re))\b|` +
  '不[变變动動]|[没沒]有?[变變]化|不做?改[动動]|一致|相同|一[样樣]|省略|[从從下]略|同之?[上前]|同原文件?|原[样樣]|照[旧舊]|保留|[未无無没沒][有作做需]?[修更]?改[动動]?|[ ，]略$|^略$|[码碼容分法数數]略';
const CODE =
  String.raw`\b(?:code|file|contents?|lines|implementations?|logic|body|class(?:es)?|methods?|functions?|` +
  String.raw`imports|styles|tests|routes|config\w*|settings|components?|fields|sections?|script|module|document)\b|` +
  '代[码碼]|[内內]容|部分|方法|函[数數]|[逻邏][辑輯]|[实實][现現]|配置';

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'i');
const MENTIONS = anyOf(OTHER, SAME, CODE, String.raw`\b(?:same|more|etc|and so on|snip|truncated)\b`);
const ENDS_SAME = `(?:${SAME})(?: here| below| above| needed| (?:to|from|as|in) .{0,50})?$`;
const HERE = '(?: (?:(?:goes|go|remains?|stays?) )?here| remains| continues| follows)';
const naming = (which: string, what: string) =>
  `^(?:(?:keep|leave|insert|your|the|all) |保留|保持|[这這][里裡]是)*(?:${which})(?: of)?(?: \\w+){0,2} ?的?(?:${what})${HERE}?$`;

/** These have no other meaning. */
const PLAIN = anyOf(
  `^(?:\\w+ ){0,2}(?:${THE_REST}|(?:${OTHER}).{0,20}(?:${CODE})).{0,60}${ENDS_SAME}`,
  naming(THE_REST, CODE),
  naming(OTHER, String.raw`\b(?:code|implementation)|代[码碼]`),
  String.raw`for brevity|(?:此[处處]|[这這][里裡])省略|^省略.{0,12}(?:${CODE}|行)$`,
);
/** These may also be the heading of the code below them, or say what it does. */
const VAGUE = anyOf(
  `^.{0,40}${ENDS_SAME}`,
  `^(?:${SAME}).{0,20}(?:${CODE})$`,
  `^(?:${OTHER}).{0,40}${HERE}$`,
  naming(OTHER, CODE),
  `\\b(?:keep|continue with|retain|preserve)(?: the| all)? (?:${OTHER})`,
  '^(?:same|etc|and so on|snip|truncated)$',
);

/** Throws where a new comment stands for lines that the new text lacks. */
export function refuseOmissions(before: string, after: string): void {
  const [oldLines, newLines] = [before, after].map((text) =>
    // Blank lines and lone brackets are the same by chance, and would part a comment from what it replaces.
    text
      .replace(PYTHON_STUB, ':')
      .split(LINE_END)
      .map((line) => line.trim())
      .filter((line) => /[^{}()[\];,]/.test(line)),
  ) as [string[], string[]];
  const count = (lines: string[]) =>
    lines.filter((line) => !(OWN_LINE.test(line) || SENTENCE.test(line)) || !standIn(line)).length;

  for (const { removed, added } of changedBlocks(oldLines, newLines)) {
    const suspects = removed.length > 0 ? added.filter((line) => standIn(line) && !isIn(before, line)) : [];
    if (suspects.length === 0) continue;

    const lost = count(removed);
    const shrinks = lost > count(added);
    const last = added.findLast((line) => /[\p{L}.…]/u.test(line));
    const headsNothing = (line: string) =>
      line === last ||
      !OWN_LINE.test(line) ||
      /^\W*(?:\.{3}|…)/.test(line) ||
      (!line.startsWith('##') && after.includes(`${line}\n\n`));
    const culprit = suspects.find((line) =>
      standIn(line) === 'plain' ? shrinks || lost > 1 : shrinks && headsNothing(line),
    );
    if (culprit === undefined) continue;
    throw new Error(
      `Nothing was changed: "${clip(culprit, MAX_COMMENT)}" would take the place of real lines, starting with ` +
        `"${clip(removed[0] ?? '', MAX_COMMENT)}". Write them out, or use edit_file on only the part that changes. ` +
        'If they are meant to go, leave that comment out.',
    );
  }
}

/** A comment whose code changed is not new. */
function isIn(text: string, line: string): boolean {
  return !OWN_LINE.test(line) && text.includes(TRAILING.exec(line)?.[0] ?? line);
}

function standIn(line: string): 'plain' | 'vague' | undefined {
  const comment = OWN_LINE.test(line) ? line.replace(/^@?(?:rem|dnl)\s/i, '') : TRAILING.exec(line)?.[1];
  if (comment === undefined)
    return SENTENCE.test(line) && PLAIN.test(line.replace(/[.。…]+$/, '')) ? 'vague' : undefined;
  if (comment.length > MAX_COMMENT || /^[[(]\.{3}\w/.test(line)) return undefined;

  const words = comment.replace(/[^\p{L}\d_]+/gu, ' ').trim();
  if (PLAIN.test(words)) return 'plain';

  const startsWithDots = ELLIPSIS.test(/^[^\p{L}\d]*/u.exec(comment)?.[0] ?? '');
  if (startsWithDots) return MENTIONS.test(words) ? 'plain' : 'vague';
  return VAGUE.test(words) || (ELLIPSIS.test(comment.slice(-8)) && MENTIONS.test(words))
    ? 'vague'
    : undefined;
}

const NUMBERED = /^ *(\d+)[\t→]/;
const TABLE = /\.(?:tsv|tab|csv)$/i;
/** No line of these starts with a number and a tab. */
const SOURCE =
  /\.(?:[cm]?[jt]sx?|py|java|kt|go|rs|[ch](?:pp)?|cc|cs|php|rb|swift|sh|ps1|sql|s?css|html|xml|vue|json|ya?ml|toml)$/i;

/** Throws where the new text is lines as read_file shows them, and not a table that is really numbered. */
export function refuseLineNumbers(name: string, before: string, after: string): void {
  if (!isNumbered(after)) return;

  const known = new Set(before.split(LINE_END).filter((line) => line.trim() !== ''));
  const copied = after
    .split(LINE_END)
    .some((line) => !known.has(line) && NUMBERED.test(line) && known.has(line.replace(NUMBERED, '')));
  // A table may be gaining its first column of numbers.
  if (
    isNumbered(before)
      ? copied
      : SOURCE.test(name) || ((copied || countLines(before) === countLines(after)) && !TABLE.test(name))
  ) {
    throw new Error(
      "Nothing was changed: the new text has read_file's line numbers in it. Leave out the line numbers.",
    );
  }
}

/** At least half of the lines start with a tab after a number, and the numbers mostly count up by one. */
function isNumbered(text: string): boolean {
  const lines = text.split(LINE_END, 1000).filter((line) => line !== '');
  const numbers = lines.flatMap((line) => NUMBERED.exec(line)?.[1] ?? []).map(Number);
  const counting = numbers.filter((number, index) => index === 0 || number === (numbers[index - 1] ?? 0) + 1);
  return numbers.length > 0 && numbers.length >= lines.length / 2 && counting.length > numbers.length / 2;
}
