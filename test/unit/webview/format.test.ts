import { expect, test } from 'vitest';
import { formatCost, formatTokens } from '../../../src/protocol';
import { formatElapsed, revealInvisible, splitPath } from '../../../src/webview/format';

test('times and counts are short', () => {
  expect([999, 59_999, 61_000].map(formatElapsed)).toEqual(['0 s', '59 s', '1 min 1 s']);
  expect([950, 12_345, 1_000_000].map(formatTokens)).toEqual(['950', '12.3K', '1M']);
});

test('a cost below a cent does not read as free, and an odd currency is shown as it is', () => {
  expect(formatCost({ amount: 0.00042, currency: 'USD' })).toBe('$0.00042');
  expect(formatCost({ amount: 1.5, currency: 'CNY' })).toBe('¥1.50');
  expect(formatCost({ amount: 1.5, currency: '元' })).toBe('1.5 元');
});

test('a path splits at either kind of slash', () => {
  expect(['a.ts', 'src/app/', 'C:\\p\\a.ts'].map(splitPath)).toEqual([
    { folder: '', name: 'a.ts' },
    { folder: 'src', name: 'app' },
    { folder: 'C:\\p', name: 'a.ts' },
  ]);
});

test.each(['202E', '200B', '001B', '000D', '00A0', '3000', '3164', '2028', 'FE0F', 'E0041'])(
  'U+%s is made visible',
  (code) =>
    expect(revealInvisible(`a${String.fromCodePoint(parseInt(code, 16))}b`)).toEqual(['a', `U+${code}`, 'b']),
);

test('ordinary text is left alone', () => {
  expect(revealInvisible('echo "你好，😀"\n\tls')).toEqual(['echo "你好，😀"\n\tls']);
});
