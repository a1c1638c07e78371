import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decorate, readHunks } from '../../../src/webview/transcript/diff-lines';

const spansOf = (lines: string[], language = '') => decorate(readHunks(lines.join('\n')), language);
const textOf = (spans) => spans.map(({ text }) => text).join('');

/** Each line, with brackets around what is marked as changed. */
const marked = (...lines: string[]) =>
  spansOf(lines).map((spans) =>
    spans.map(({ text, mark }) => (mark === 'changed' ? `[${text}]` : text)).join(''),
  );

test('diff lines are numbered in the file that holds them', () => {
  const hunks = '@@ -5,2 +7,2 @@\n a\r\n--- b\n+++ c\n@@ -20 +22 @@\n+d\n\\ No newline at end of file\n';

  expect(readHunks(hunks)).toEqual([
    { kind: 'context', number: 7, text: 'a' },
    { kind: 'removed', number: 6, text: '-- b' },
    { kind: 'added', number: 8, text: '++ c' },
    { kind: 'note', text: '' },
    { kind: 'added', number: 22, text: 'd' },
    { kind: 'note', text: 'No newline at end of file' },
  ]);
});

test.each([
  [
    'return sum(items) * TAX;',
    'return total(items) * TAX;',
    'return [sum](items) * TAX;',
    'return [total](items) * TAX;',
  ],
  ['总价没有取整到分', '总价已经取整到分', '总价[没有]取整到分', '总价[已经]取整到分'],
  ['  call();', '\tcall(); ', '[  ]call();', '[\t]call();[ ]'],
  ['user = "admin"', 'user = "аdmin"', 'user = "[admin]"', 'user = "[аdmin]"'],
  ['import os', 'while (true) {}', 'import os', 'while (true) {}'],
])('the change from %j to %j is marked', (before, after, ...expected) => {
  expect(marked(`-${before}`, `+${after}`)).toEqual(expected);
});

test('lines that are only added or only removed have no marks', () => {
  expect(marked('-a', '-', ' same', '+b', '+')).toEqual(['a', '', 'same', 'b', '']);
});

test.each(['word '.repeat(300), 'x'.repeat(1500), '汉'.repeat(1500), '😀'.repeat(750)])(
  'the change at the end of a long line is in view, in case %#',
  (start) => {
    const [before, after] = marked(`-${start}1`, `+${start}2`);
    expect([before.slice(-3), after.slice(-3)]).toEqual(['[1]', '[2]']);
    expect([after.length < 100, after.includes('…'), after.isWellFormed()]).toEqual([true, true, true]);
  },
);

test('a long line that is all new is shown whole', () => {
  const line = 'new '.repeat(300);
  expect(marked(`+${line}`)).toEqual([line]);
});

test('each side is highlighted as a whole, so a comment over several lines stays one', () => {
  const lines = spansOf([' /* a', '-if <b> */', '+if <c> */ const'], 'ts');
  expect(lines.map((spans) => [...new Set(spans.map(({ scope }) => scope))])).toEqual([
    ['hljs-comment'],
    ['hljs-comment'],
    ['hljs-comment', undefined, 'hljs-keyword'],
  ]);
});

test('marks and colours never alter a short line, and what is unmarked is the same on both sides', () => {
  const line = fc.string({ unit: fc.constantFrom(...'ab1 \t"<&;/*汉😀'), maxLength: 40 });
  const property = fc.property(line, line, fc.constantFrom('ts', 'xml', 'txt'), (before, after, language) => {
    const sides = spansOf([`-${before}`, `+${after}`], language);
    expect(sides.map(textOf)).toEqual([before, after]);

    const [left, right] = sides.map((spans) => textOf(spans.filter(({ mark }) => !mark)));
    if (sides.flat().some(({ mark }) => mark)) expect(left).toBe(right);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
