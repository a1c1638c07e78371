import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeText } from '../../../src/core/files/encoding';

const settings = (own) => ({ preferred: 'utf8', candidates: [], language: 'en', ...own });

const SAMPLES = {
  gbk: [
    '中文',
    '你好',
    '初始化',
    '测试',
    '计算总和',
    '返回值',
    '主函数',
    '未提供',
    '获取用户列表',
    '的',
    '打印a和b',
    '這是繁體中文的註解',
    '饕餮',
  ],
  big5: ['計算總和', '這是測試', '你好，世界', '初始化設定', '取得使用者清單', '功能'],
  shiftjis: ['テスト', 'こんにちは', '合計を計算する', '初期化', '表示'],
  eucjp: ['この関数は利用者の一覧を取得して、合計を計算します。'],
  euckr: ['사용자 목록을 가져오는 함수입니다. 이 값은 기본으로 설정되어 있습니다.'],
  windows1252: [
    'café',
    'Müller',
    'Größe ändern',
    'Äpfel',
    '© 2020',
    '20°C',
    'não é possível',
    'año',
    'it’s “fine”',
    'informação',
    '5 €',
  ],
  windows1251: ['Привет, мир', 'Получить список пользователей', 'проверка'],
  windows1250: [
    'Příliš žluťoučký kůň úpěl ďábelské ódy, protože se mu nechtělo pracovat na poli a tak šel do lesa',
  ],
};

const cases = Object.entries(SAMPLES).flatMap(([encoding, texts]) => texts.map((text) => [encoding, text]));

test.each(cases)('a %s file whose one comment is "%s" reads right', async (encoding, comment) => {
  const text = `#include <stdio.h>\r\n\r\n// ${comment}\r\nint main() { return 0; }\r\n`;
  expect((await decodeText(iconv.encode(text, encoding)))?.text).toBe(text);
});

test.each(['utf8', 'utf16le', 'utf16be', 'utf32le', 'utf32be'])(
  'a BOM marks %s, whatever the setting',
  async (name) => {
    expect(
      (await decodeText(iconv.encode('\ufeff你好 😀', name), settings({ preferred: 'gbk' })))?.text,
    ).toBe('你好 😀');
  },
);

test.each(['utf16le', 'utf16be'])('%s with no BOM is text', async (name) => {
  expect((await decodeText(iconv.encode('name = "一个小明"\r\n', name)))?.text).toBe('name = "一个小明"\r\n');
});

test('valid UTF-8 comes before files.encoding, and that before a guess', async () => {
  expect((await decodeText(Buffer.from('你好'), settings({ preferred: 'gbk' })))?.text).toBe('你好');
  expect((await decodeText(iconv.encode('測試', 'big5'), settings({ preferred: 'cp950' })))?.text).toBe(
    '測試',
  );
});

test('UTF-8 with a damaged byte is still UTF-8', async () => {
  const bytes = Buffer.concat([Buffer.from('你好，世界'), Buffer.of(0xff), Buffer.from('再见')]);
  expect((await decodeText(bytes))?.text).toBe('你好，世界\ufffd再见');
});

test('a comment far into a file decides its encoding', async () => {
  const text = `${'x = 1\n'.repeat(50_000)}# 计算总和\n`;
  expect((await decodeText(iconv.encode(text, 'gbk')))?.text).toBe(text);
});

test('a file that was read as GBK takes only what GBK readers know', async () => {
  expect((await decodeText(iconv.encode('// 计算总和', 'gbk')))?.encoding.name).toBe('gbk');
  expect((await decodeText(iconv.encode('// 计算总和 😀', 'gb18030')))?.text).toBe('// 计算总和 😀');
});

test.each([
  ['a PNG', Buffer.from('89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489', 'hex')],
  ['text with one NUL', Buffer.from('# un café très noir\none = 1\0\ntwo = 2\nprint("déjà")\n')],
  ['zeros', Buffer.alloc(100)],
  ['control bytes', Buffer.from(Array.from({ length: 255 }, (_, index) => index + 1))],
])('%s is binary', async (_, bytes) => {
  expect(await decodeText(bytes)).toBeUndefined();
});

test.each(['20 °C ± 1', '5 µΩ', 'χ²', 'αβ', 'Да', 'déjà', 'được', 'ÿþ', '«на»', 'ħ²', '25 °С', 'Ŀ¼', '×÷'])(
  '%s in UTF-8 stays UTF-8',
  async (text) => {
    expect((await decodeText(Buffer.from(`// ${text}\n`), settings({ preferred: 'gbk' }))).text).toBe(
      `// ${text}\n`,
    );
  },
);

test.each([
  [{ language: 'ko' }, 'euckr', '합계'],
  [{ language: 'fr' }, 'windows1252', 'déjà vu à l’été'],
  [{ candidates: ['gb2312', 'cp950'] }, 'cp950', '中文'],
  [{ language: 'pl' }, 'windows1250', 'błąd'],
  [{ candidates: ['utf8', 'windows1250'] }, 'windows1250', 'č'],
  [{ candidates: ['cp866', 'iso88595'] }, 'cp866', 'проверка'],
  [{ candidates: ['gb2312'] }, 'gbk', '的'],
])('%j settles a short text as %s', async (own, name, text) => {
  const decoded = await decodeText(iconv.encode(`// ${text}\n`, name), settings(own));
  expect(decoded).toMatchObject({ text: `// ${text}\n`, encoding: { name, guessed: true } });
});
