// chardet needs a paragraph to go on, and source code often has one short comment. So the East Asian
// encodings are first tried directly: the right one reads the text as everyday characters.

type Range = readonly [first: number, last: number];

/** The codes of punctuation and first-level characters. A tie goes to the earlier encoding. */
const EVERYDAY: Record<string, Range[]> = {
  gb18030: [
    [0xa1a1, 0xa3fe],
    [0xb0a1, 0xd7f9],
  ],
  cp950: [[0xa140, 0xc67e]],
  shiftjis: [
    [0x8140, 0x8396],
    [0x889f, 0x9872],
  ],
  eucjp: [
    [0xa1a1, 0xa5f6],
    [0xb0a1, 0xcfd3],
  ],
  euckr: [[0xb0a1, 0xc8fe]],
};

const SAMPLE_BYTES = 4096;
/** What a valid but rare character adds to a score, where an everyday one adds 1. */
const RARE = 0.4;
/** A score from which the text is taken as East Asian whatever chardet says. */
const CONVINCING = 0.75;
/** Below this, of 100, chardet is only naming the least unlikely. */
const CONFIDENT = 30;

/** The likeliest encoding of text that is not valid UTF-8. */
export async function guessEncoding(bytes: Buffer): Promise<string> {
  const sample = foreignLines(bytes);

  const latin = sample.toString('latin1');

  const [{ default: iconv }, { analyse }] = await Promise.all([import('iconv-lite'), import('chardet')]);
  const opinions = analyse(sample).filter(
    ({ name }) => iconv.encodingExists(name) && !/^UTF|ASCII/.test(name),
  );
  const confidence = (encoding: string) =>
    opinions.find(({ name }) => asWindows(name) === encoding)?.confidence ?? 0;

  const scores = Object.entries(EVERYDAY).map(([name, ranges]) => {
    const text = iconv.decode(sample, name);
    return { name, score: score(text, ranges, (character) => iconv.encode(character, name)) };
  });
  const merit = ({ name, score }: (typeof scores)[number]) =>
    score + (confidence(name) >= CONFIDENT ? confidence(name) / 1000 : 0);
  const best = scores.reduce((leader, other) => (merit(other) > merit(leader) ? other : leader));
  if (best.score < 1 && isDamagedUtf8(sample)) return 'utf8';

  // Readers of GBK do not know the longer codes of GB18030, so a file that has none should get none.
  const asian = best.name === 'gb18030' && !/[\x81-\xfe]\d[\x81-\xfe]\d/.test(latin) ? 'gbk' : best.name;
  if (best.score >= CONVINCING) return asian;

  const opinion = opinions.find(
    ({ name, confidence }) => confidence >= CONFIDENT && !(asWindows(name) in EVERYDAY),
  );
  const cyrillic = /[\xe0-\xff]{5}/.test(latin);
  const accented = opinion && /[a-z][\x80-\xff]|[\x80-\xff][a-z]/i.test(latin);
  if (best.score >= RARE && !cyrillic && !accented) return asian;
  if (opinion) return asWindows(opinion.name);
  return cyrillic ? 'windows1251' : 'windows1252';
}

/** The words that two-byte UTF-8 really forms: signs with Greek, or the letters of one alphabet. */
const PLAUSIBLE_WORD = /^(?:[\xa1-\xffΑ-ω]+|[À-ž]+|[Ѐ-џ«»]+|[Ա-և]+|[א-ת]+)$/;

/** A few Chinese words, such as 目录 and 系统, are valid UTF-8 in GBK, where they read as a jumble of alphabets. */
export function isGbkByChance(validUtf8: Buffer): boolean {
  const latin = validUtf8.toString('latin1');
  if (/[\x80-\xa0\xd8-\xff]/.test(latin)) return false;
  const words =
    validUtf8.toString().match(/(?<![a-z\x80-\uffff])[\x80-\uffff]{2,}(?![a-z\x80-\uffff])/gi) ?? [];
  return words.some((word) => !PLAUSIBLE_WORD.test(word));
}

/** The first lines that are not plain ASCII, since only they tell encodings apart. */
function foreignLines(bytes: Buffer): Buffer {
  let sample = '';
  for (const line of bytes.toString('latin1').split(/[\r\n]/)) {
    const first = line.search(/[\x80-\xff]/);
    if (first >= 0) sample += `${line.slice(Math.max(0, first - 100), first + SAMPLE_BYTES)}\n`;
    if (sample.length >= SAMPLE_BYTES) break;
  }
  return Buffer.from(sample, 'latin1');
}

/** Other encodings form valid UTF-8 by chance, but seldom more of it than they break. */
function isDamagedUtf8(sample: Buffer): boolean {
  const text = sample.toString();
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const valid = count(/[\u0080-\u07ff]/g) / 2 + count(/[\u0800-\ufffc]/g);
  return valid > count(/\ufffd/g);
}

function score(text: string, everyday: Range[], encode: (character: string) => Buffer): number {
  const points = [...text.matchAll(/[^\0-\x7f]/gu)].map(({ 0: character, index }) => {
    if (character === '\ufffd') return -1;
    const [lead = 0, trail = 0] = encode(character);
    const neighbours = text.charAt(index - 1) + text.charAt(index + character.length);
    // An accented letter and the plain one after it also pair up, but alone, and often inside a word.
    if (!/[^\0-\x7f]/.test(neighbours) && (trail < 0x80 || /[a-z]/.test(neighbours))) return 0;

    const lowTrailIsRare = everyday.every(([first]) => (first & 0xff) === 0xa1);
    if (trail < 0xa1 && lowTrailIsRare) return RARE;
    const code = lead * 256 + trail;
    return everyday.some(([first, last]) => code >= first && code <= last) ? 1 : RARE;
  });
  return points.reduce((sum: number, each) => sum + each, 0) / points.length;
}

/** chardet's name for an encoding as ours, and as the Windows superset that such files are really in. */
function asWindows(name: string): string {
  const plain = name.toLowerCase().replace(/[^a-z\d]/g, '');
  return { big5: 'cp950', iso88591: 'windows1252', iso88599: 'windows1254' }[plain] ?? plain;
}
