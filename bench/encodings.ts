// How often a legacy file with one short comment reads right. The comments are cut from the translations of
// TypeScript's own messages.
import fs from 'node:fs';
import iconv from 'iconv-lite';
import { decodeText } from '../src/core/files/encoding';

const FILES_EACH = 300;

/** The language, its encoding, the comment's length in characters, and the share that should read right. */
const CASES = [
  ['zh-cn', 'gbk', 4, 0.98],
  ['zh-tw', 'big5', 8, 0.9],
  ['ja', 'shiftjis', 8, 0.95],
  ['ko', 'euckr', 40, 0.8],
  ['de', 'windows1252', 40, 0.95],
  ['fr', 'windows1252', 40, 0.95],
  ['pt-br', 'windows1252', 40, 0.95],
  ['ru', 'windows1251', 40, 0.9],
] as const;

export async function measure() {
  const rows = [];
  for (const [language, encoding, length, goal] of CASES) {
    const messages = fs.readFileSync(
      `node_modules/typescript/lib/${language}/diagnosticMessages.generated.json`,
      'utf8',
    );
    const files = Object.values<string>(JSON.parse(messages))
      .map((message) => `int main() {\r\n  // ${message.slice(0, length)}\r\n  return 0;\r\n}\r\n`)
      .filter(
        (text) => /[^\0-\x7f]/.test(text) && iconv.decode(iconv.encode(text, encoding), encoding) === text,
      );
    const sample = [...new Set(files)].slice(0, FILES_EACH);

    let right = 0;
    for (const text of sample) {
      const decoded = await decodeText(iconv.encode(text, encoding));
      if (decoded?.text === text) right++;
    }
    rows.push({
      name: `${encoding} (${language}) detected from ${length} characters`,
      result: `${right} of ${sample.length}`,
      goal: `${goal * 100}%`,
      met: right / sample.length >= goal,
    });
  }
  return rows;
}
