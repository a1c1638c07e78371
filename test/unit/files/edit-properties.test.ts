import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { loadEncoding } from '../../../src/core/files/encoding';
import { findMatches, loosen, rewrite } from '../../../src/core/files/match';
import { applyReplacements, splice } from '../../../src/core/files/replacement';
import { withLf } from '../../../src/core/text/lines';
import { project } from './project';

/** `odd` is invalid, or a character's second code: either is lost if the file is encoded again. */
const FORMATS = [
  { name: 'utf8', bom: '', letters: '中é😀', odd: '' },
  { name: 'utf8', bom: '\ufeff', letters: '中é😀', odd: 'e4b820' },
  { name: 'utf16le', bom: '\ufeff', letters: '中上😀', odd: '00d82000' },
  { name: 'utf16be', bom: '\ufeff', letters: '中上😀', odd: 'd8000020' },
  { name: 'utf32le', bom: '\ufeff', letters: '中上😀', odd: '' },
  { name: 'gbk', bom: '', letters: '中文乗，', odd: 'ff20' },
  { name: 'gb18030', bom: '', letters: '中😀ß', odd: '8120' },
  { name: 'cp950', bom: '', letters: '功蓋許', odd: 'a2cc' },
  { name: 'shiftjis', bom: '', letters: '表ソｱ', odd: '8790' },
  { name: 'windows1252', bom: '', letters: 'é€ß', odd: '81' },
  { name: 'windows1251', bom: '', letters: 'Жя', odd: '98' },
];

const words = (letters: string) =>
  fc.string({ unit: fc.constantFrom(...letters, ...'ab \t\\$&'), maxLength: 6 });

test.each(FORMATS)(
  'in $name, an edit changes only the bytes that it names',
  async ({ name, bom, letters, odd }) => {
    const { edit, read, write, editor } = project();
    editor.filesEncoding = name;
    const encode = (text: string) => iconv.encode(text, name, { addBOM: false });
    const ending = fc.constantFrom('\n', '\r\n', '\r');
    const line = fc
      .tuple(words(letters), fc.boolean(), ending)
      .map(([text, damaged, end]) =>
        Buffer.concat([encode(`${text}.`), Buffer.from(damaged ? odd : '', 'hex'), encode(end)]),
      );
    const lines = fc.array(line, { maxLength: 4 }).map((each) => Buffer.concat(each));

    const property = fc.asyncProperty(
      lines,
      lines,
      words(letters),
      words(letters),
      ending,
      words(letters),
      async (above, below, oldText, newText, end, last) => {
        const file = (middle: string) =>
          Buffer.concat([
            encode(`${bom}${letters}\n`),
            above,
            encode(`<${middle}>${end}`),
            below,
            encode(last),
          ]);
        write('a', file(oldText));
        await edit('a', `<${oldText}>`, `<${newText}\n${letters}>`);
        expect(read('a')).toEqual(file(newText + end + letters));
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 25 });
  },
);

test.each(['utf8', 'gbk', 'gb18030', 'cp950', 'shiftjis', 'eucjp'])(
  'among any bytes read as %s, a splice finds its place',
  async (name) => {
    const encoding = await loadEncoding(name);
    const noise = fc.uint8Array({ min: 0x30, maxLength: 30 });
    const property = fc.asyncProperty(noise, noise, async (left, right) => {
      const file = (middle: string) => Buffer.concat([left, Buffer.from(`   ${middle} `), right]);
      const text = encoding.decode(file('#'));
      const start = text.indexOf('#');
      expect(
        await splice(
          { bytes: file('#'), text, encoding },
          [[{ start, end: start + 1, text: '!!' }]],
          text.replace('#', '!!'),
        ),
      ).toEqual(file('!!'));
    });
    await fc.assert(property, { seed: 4, numRuns: 300 });
  },
);

const source = (minLength = 0, maxLength = 30) =>
  fc.string({
    unit: fc.constantFrom('a', 'b', ' ', '    ', '\t', '\n', '\r\n', '"', '“', ',', '，', '😀', '😁'),
    minLength,
    maxLength,
  });

test('an exact match does what plain replacement would, line ends aside', () => {
  const property = fc.property(
    source(),
    source(1, 6),
    source(),
    source(0, 8),
    (left, oldText, right, newText) => {
      const text = left + oldText + right;
      const result = applyReplacements(text, findMatches(text, oldText, newText).replacements);
      expect(withLf(result)).toBe(withLf(text).split(withLf(oldText)).join(withLf(newText)));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

test('a loose match leaves all around it, and differs from the request only in spacing and punctuation', () => {
  const property = fc.property(source(), source(), source(), source(), (left, middle, right, newText) => {
    const text = `${left}<“${middle}>${right}`;
    const { loose, lines, replacements } = findMatches(text, loosen(withLf(`<“${middle}>`)), `<"${newText}>`);
    const [, before, inside, after] = /^(.*)<“(.*)>(.*)$/s.exec(applyReplacements(text, replacements))!;
    expect([loose, lines.length, before, after]).toEqual([true, 1, left, right]);
    expect(loosen(withLf(inside)).replace(/[ \t]/g, '')).toBe(loosen(withLf(newText)).replace(/[ \t]/g, ''));
  });
  fc.assert(property, { seed: 6, numRuns: 3000 });
});

test('a rewrite gives the content asked for, line ends aside', () => {
  const property = fc.property(source(1), source(), (text, content) => {
    expect(withLf(applyReplacements(text, rewrite(text, content)))).toBe(withLf(content));
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
