import fc from 'fast-check';
import { expect, test } from 'vitest';
import { codeDestination, findReferences, lex, linkDestination } from '../../../src/webview/markdown/lexer';

const inline = (source, type) =>
  lex(source)[0]
    .tokens.filter((token) => token.type === type)
    .map(({ text }) => text);
const file = (path, line?) => ({ type: 'openFile', path, line });

test.each([
  ['**注意：**这里', ['注意：']],
  ['请看**“引号”**之后', ['“引号”']],
  ['用**`npm test`**运行', ['`npm test`']],
  ['**甲（一）**和**乙（二）**都行', ['甲（一）', '乙（二）']],
  ['**bold** and **粗*斜*体**', ['bold', '粗*斜*体']],
  ['计算 2 ** 3 和 4 ** 5', []],
  ['写成 `a**b` 或 `c**d`', []],
])('bold in %s', (source, expected) => {
  expect(inline(source, 'strong')).toEqual(expected);
});

test('HTML is text, and the Markdown inside it still counts', () => {
  const source = '<div>\nList<String> is **bold**\n</div>';
  expect(inline(source, 'html')).toEqual([]);
  expect(inline(source, 'text').join('')).toBe('<div>List<String> is </div>');
});

test('a range with a tilde is not struck out', () => {
  expect(inline('3~5 或 7~9, ~~old~~', 'del')).toEqual(['old']);
});

test('Chinese punctuation ends an address', () => {
  expect(inline('见https://example.com/a，然后 www.example.org.', 'link')).toEqual([
    'https://example.com/a',
    'www.example.org',
  ]);
});

test.each([
  ['See src/app.ts:12.', 'src/app.ts:12', file('src/app.ts', 12)],
  ['(main.py:3:7)', 'main.py:3:7', file('main.py', 3)],
  ['请看src/app.ts:10-20这几行', 'src/app.ts:10-20', file('src/app.ts', 10)],
  ['在 文档/大纲.md:3 中', '文档/大纲.md:3', file('文档/大纲.md', 3)],
  ['at C:\\work\\a.cpp:9', 'C:\\work\\a.cpp:9', file('C:\\work\\a.cpp', 9)],
])('%s links to its file', (text, label, destination) => {
  expect(findReferences(text).filter((part) => part.destination)).toEqual([{ text: label, destination }]);
});

test.each(['at 12:30', 'on 127.0.0.1:8080', 'example.com:443', 'localhost:3000', 'v1.2:3'])(
  '%s is no file',
  (text) => expect(findReferences(text)).toEqual([{ text }]),
);

test('looking for files never changes the text', () => {
  const text = fc.array(fc.constantFrom('a', '.ts', ':', '1', '/', '看', ' ', 'C:\\', '-'), {
    maxLength: 30,
  });
  fc.assert(
    fc.property(text, (parts) => {
      const found = findReferences(parts.join(''));
      expect(found.map((part) => part.text).join('')).toBe(parts.join(''));
    }),
    { seed: 8, numRuns: 1000 },
  );
});

test('inline code links only when all of it is a file', () => {
  expect(codeDestination('我的 项目/大纲 v2.md:4')).toEqual(file('我的 项目/大纲 v2.md', 4));
  expect(codeDestination('src/app.ts')).toEqual(file('src/app.ts'));
  for (const code of ['console.log', 'node src/app.js', 'src/**/*.ts', 'https://example.com/a.js']) {
    expect(codeDestination(code)).toBeUndefined();
  }
});

test('a link leads to the web or to a file', () => {
  expect(linkDestination('https://example.com/')).toEqual({ type: 'openLink', url: 'https://example.com/' });
  expect(linkDestination('src/a%20b.ts#L4-L9')).toEqual(file('src/a b.ts', 4));
  expect(linkDestination('main.py:3')).toEqual(file('main.py', 3));
  expect(linkDestination('README.md#usage')).toEqual(file('README.md'));
});

test.each([
  'javascript:alert(1)',
  'javascript:1',
  'command:bread.stop',
  'command%3Abread.stop',
  'vscode://settings',
  'file:///tmp/a.txt',
  'data:text/html,a',
  '//example.com/a.ts',
  '\\\\example\\share\\a.ts',
  '#heading',
  '%',
])('a link to %s leads nowhere', (href) => expect(linkDestination(href)).toBeUndefined());

test.each([
  ['访问http://host/doc了解更多', 'http://host/doc'],
  ['打开http://localhost:3000/查看效果', 'http://localhost:3000/'],
  ['见https://example.com/a?b=1的说明和/或其他', 'https://example.com/a?b=1'],
  ['见https://a.com/v2文档.md', 'https://a.com/v2文档.md'],
  ['www.example.orgをご覧ください', 'www.example.org'],
  ['见 https://zh.wikipedia.org/wiki/北京2008年奥运会。', 'https://zh.wikipedia.org/wiki/北京2008年奥运会'],
  ['https://example.com/s?wd=面包 可以搜', 'https://example.com/s?wd=面包'],
])('the link in %s is %s', (source, address) => {
  expect(inline(source, 'link')).toEqual([address]);
});
