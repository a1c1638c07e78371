import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lex } from '../../../src/webview/markdown/lexer';
import { finish, PIECE_LENGTH, settle, START } from '../../../src/webview/markdown/pieces';

const cut = (text) => finish(text, settle(text, START));
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const blocksOf = (pieces) =>
  pieces.flatMap((piece) => lex(piece.source)).filter(({ type }) => type !== 'space');
const textOf = (piece) => (piece.kind === 'code' ? piece.parts.join('') : piece.source);

const CODE = lines(900, (index) => `${index % 9 ? '  ' : '\n'}call(${index}); // ~~~ \`\``);

test('ordinary blocks are never cut, and parse as they would in one piece', () => {
  const text = lines(
    200,
    (n) => `## ${n}\n\nSome *text*.\n\n- a\n\n- b\n\n\`\`\`js\nx\n\ny\n\`\`\`\n\n> q\n`,
  );
  const outline = (blocks) =>
    blocks.flatMap((block) => block.items ?? block).map(({ type, raw }) => [type, raw.trim()]);

  expect(cut(text).length).toBeGreaterThan(2);
  expect(outline(blocksOf(cut(text)))).toEqual(outline(blocksOf([{ source: text }])));
});

test.each([
  ['at the top level', '', ''],
  ['in a list item', '1. Step\n\n', '   '],
  ['in a quotation', '> Quote\n', '> '],
])('a huge code block %s stays one block, with exactly its code', (_, lead, margin) => {
  const fenced = `\`\`\`js\n${CODE}\n\`\`\``.replace(/^/gm, margin);
  const pieces = cut(`Before\n\n${lead}${fenced}\n\nAfter`);
  const code = pieces.filter(({ kind }) => kind === 'code');

  expect(code).toMatchObject([{ language: 'js' }]);
  expect(textOf(code[0])).toBe(`${CODE}\n`);
  expect(blocksOf(pieces.slice(-1))).toMatchObject([{ type: 'paragraph', text: 'After' }]);
});

test('a shorter fence inside a huge block does not close it', () => {
  const inner = `${CODE}\n\`\`\`\n${CODE}\n`;
  expect(cut(`\`\`\`\`md\n${inner}\`\`\`\``).map(textOf)).toEqual([inner]);
});

test('a huge list keeps every item whole, and its numbers', () => {
  const lists = blocksOf(cut(lines(900, (index) => `${index + 1}. item\nmore`)));
  const items = lists.flatMap((list) => list.items.map((item, index) => [list.start + index, item.text]));

  expect(lists.length).toBeGreaterThan(1);
  expect(items).toEqual(Array.from({ length: 900 }, (_, index) => [index + 1, 'item\nmore']));
});

test('a huge nested list stays nested', () => {
  const lists = blocksOf(cut(`1. Outer\n${lines(900, (index) => `    - inner ${index}`)}`));
  expect(lists.flatMap((list) => list.items[0].tokens.at(-1).items)).toHaveLength(900);
});

test('a huge table keeps every row in a table', () => {
  const tables = blocksOf(cut(`| a | b |\n| - | - |\n${lines(900, (index) => `| ${index} | x |`)}`));
  expect(tables.flatMap((table) => table.rows.map(([cell]) => Number(cell.text)))).toEqual([
    ...Array(900).keys(),
  ]);
});

test('a huge line is cut between sentences, and never inside a character', () => {
  for (const piece of cut('这是一句话。'.repeat(3000))) expect(textOf(piece)).toMatch(/^这.*。$/);
  for (const piece of cut(`a${'😀'.repeat(9000)}`)) expect(textOf(piece).isWellFormed()).toBe(true);
});

const fragment = fc.oneof(
  fc.constantFrom(
    '\n',
    '\n\n',
    '```',
    '```js\n',
    '~~~\n',
    '- ',
    '1. ',
    '> ',
    '    ',
    '\t',
    '**',
    '# ',
    '[a]: b\n',
  ),
  fc.constantFrom('| a |\n| - |\n', '| § |\n', '§ ', '§\n', '中文§。', '<div>', '===\n'),
);
const markdown = fc
  .array(fc.tuple(fc.array(fragment, { maxLength: 4 }), fc.constantFrom(1, 1, 1, 30, 700)), { maxLength: 14 })
  .map((runs) =>
    runs.map(([parts, times]) => (parts.join('') + (times > 1 ? 'x\n' : '')).repeat(times)).join(''),
  );

test('any text gives the same bounded pieces however it is streamed, and loses no word', () => {
  const marks = (text) => text.split('§').length;

  fc.assert(
    fc.property(markdown, fc.integer({ min: 50, max: 9000 }), (text, size) => {
      let progress = START;
      for (let end = size; end < text.length + size; end += size)
        progress = settle(text.slice(0, end), progress);
      const pieces = finish(text, progress);

      expect(pieces).toEqual(cut(text));
      for (const part of pieces.flatMap((piece) => piece.parts ?? piece.source)) {
        expect(part.length).toBeLessThan(PIECE_LENGTH * 2);
      }
      const kept = pieces.map((piece) => (piece.language ?? '') + textOf(piece)).join('');
      expect(marks(kept)).toBeGreaterThanOrEqual(marks(text));
    }),
    { seed: 8, numRuns: 40 },
  );
});
