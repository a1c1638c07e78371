// Two slips with which a model ruins a file: a comment such as "rest unchanged" in place of the lines
// themselves, and read_file's line numbers copied back in. Each is judged against the old text, since the same
// words are innocent where nothing is lost.
import { clip } from '../text/clip';
import { countLines, LINE_END } from '../text/lines';
import { changedBlocks } from './difference';

/** A comment that fills its line, in any syntax, or an aside in brackets. */
const OWN_LINE = /^(?:[^\p{L}\d\s]|rem\s|dnl\s)/iu;
const TRAILING = /(?:\/\/|\/\*|<!--|\s#|\s--)(.*)/;
/** In a document, the stand-in is a bare sentence. */
const SENTENCE = /^[\p{Lu}\p{Lo}][\p{L} ]*[.。…]*$/u;
const ELLIPSIS = /\.{3}|…|。{3}|⋯/;
/** A longer comment explains something. */
const MAX_COMMENT = 120;

const REST =
  String.raw`\b(?:rest|remainder|remaining|existing|previous|original|others?|else|above|below)\b|` +
  '其[余餘他它]|剩[余餘下]|[余餘]下|原[有来來先]|[现現已]有|以[上下]|[上下前后後][面文续續]|之[前后後]';
const SAME =
  String.raw`\b(?:un(?:changed|modified|touched)|omitted|elided|not shown|no changes?|intact|identical|kept|` +
  String.raw`(?:stays?|remains?|is|are) the same|same as (?:before|above|the original|original)|as (?:before|above|is|it was|they [aw]e?re))\b|` +
  '不[变變动動]|[没沒]有?[变變]化|不做?改[动動]|保持一致|省略|[从從]略|同之?[上前]|原[样樣]|照[旧舊]|[未无無没沒][有作做需]?[修更]?改|[ ，]略$|^略$|[码碼容分法数數]略';
const CODE =
  String.raw`\b(?:code|file|contents?|lines|implementations?|logic|body|class(?:es)?|methods?|functions?|` +
  String.raw`imports|styles|tests|routes|config\w*|settings|components?|fields|sections?|script|module|document)\b|` +
  '代[码碼]|[内內]容|部分|方法|函[数數]|[逻邏][辑輯]|[实實][现現]|配置';

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'i');
const MENTIONS = anyOf(REST, SAME, CODE, String.raw`\b(?:same|more|etc|and so on|snip|truncated)\b`);

/** These have no other meaning. */
const PLAIN = anyOf(
  `^(?:\\w+ ){0,2}(?:${REST}).{0,60}(?:${SAME})(?: here| below| above)?$`,
  `^(?:(?:keep|leave|your|the|all) )*(?:${REST})(?: of)?(?: the)?(?: \\w+)? ?(?:${CODE})(?: (?:goes |go |remains? )?here| continues| follows)?$`,
  `^(?:保留|保持)?(?:${REST})的?(?:${CODE})$`,
  String.raw`for brevity|(?:此[处處]|[这這][里裡])省略|^省略.{0,12}(?:${CODE}|行)$`,
);
/** These may also describe what the code does. */
const VAGUE = anyOf(
  `^.{0,40}(?:${SAME})(?: here| below| above| needed)?$`,
  `^(?:${SAME}).{0,20}(?:${CODE})$`,
  `\\b(?:keep|continue with|retain|preserve)(?: the| all)? (?:${REST})`,
);

/** Throws where a new comment stands for lines that the new text lacks. */
export function refuseOmissions(before: string, after: string): void {
  const [oldLines, newLines] = [before, after].map((text) =>
    // Blank lines and lone brackets are the same by chance, and would part a comment from what it replaces.
    text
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
    const culprit =
      lost > count(added) ? suspects[0] : suspects.find((line) => lost > 1 && standIn(line) === 'plain');
    if (culprit === undefined) continue;
    throw new Error(
      `Nothing was changed: "${clip(culprit, MAX_COMMENT)}" would take the place of real lines, starting with ` +
        `"${clip(removed[0] ?? '', MAX_COMMENT)}". Write them out, or use edit_file on only the part that changes. ` +
        'If they are meant to go, leave that comment out.',
    );
  }
}

const commentOf = (line: string) =>
  OWN_LINE.test(line) && !line.startsWith('}')
    ? line.replace(/^@?(?:rem|dnl)\s/i, '')
    : TRAILING.exec(line)?.[1];

/** A comment whose code changed is not new. */
function isIn(text: string, line: string): boolean {
  return !OWN_LINE.test(line) && text.includes(TRAILING.exec(line)?.[0] ?? line);
}

function standIn(line: string): 'plain' | 'vague' | undefined {
  const comment = commentOf(line);
  if (comment === undefined)
    return SENTENCE.test(line) && PLAIN.test(line.replace(/[.。…]+$/, '')) ? 'vague' : undefined;
  if (comment.length > MAX_COMMENT) return undefined;

  const words = comment.replace(/[^\p{L}\d_]+/gu, ' ').trim();
  if (PLAIN.test(words)) return 'plain';
  // Python's `...` and JavaScript's `...rest` are code.
  if (/^[[({]?\.{3}(?!\s)/.test(line) && !/^\[\.{3}\]$/.test(line)) return undefined;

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
