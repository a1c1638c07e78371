/* eslint-disable no-control-regex */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { Capture, OutputDecoder } from '../../../src/core/shell/capture';
import { excerpt } from '../../../src/core/shell/excerpt';
import { coloursOnly, plainText, typeableCommand, visibleText } from '../../../src/core/shell/terminal';
import { temporaryFolder } from '../../support/temporary';

const seed = { seed: 1 };
const noisy = fc.string({
  unit: fc.constantFrom(...'\x1b\x1b[[]];06nmG\x07\x9b\r\n\b\t\\\'"$ a中😀\u202e\u2028\x03'),
  maxLength: 40,
  size: 'max',
});

test('a capture keeps exactly the two ends, however the bytes arrive', () => {
  const property = fc.property(fc.array(fc.string({ maxLength: 30 })), (chunks) => {
    const capture = new Capture(8);
    for (const chunk of chunks) capture.add(chunk);
    const { start, omitted, end } = capture.take(false);
    const all = chunks.join('');
    expect(omitted).toBe(Math.max(all.length - 16, 0));
    expect(`${start}${end}`).toBe(omitted ? all.slice(0, 8) + all.slice(-8) : all);
  });
  fc.assert(property, seed);
});

test('UTF-8, code page 936 and colours read the same wherever live output is split', async () => {
  const bytes = Buffer.concat([
    Buffer.from('\x1b[1;31m中文😀\x1b[0m\n'),
    iconv.encode('a 报告.txt\r\n', 'cp936'),
  ]);
  for (let at = 0; at <= bytes.length; at++) {
    const capture = new Capture(1000);
    const decoder = new OutputDecoder({ system: 'cp936' });
    const shown = [];
    for (const [index, part] of [bytes.subarray(0, at), bytes.subarray(at)].entries()) {
      capture.add(part.toString('latin1'));
      shown.push(coloursOnly(await decoder.read(capture.take(index === 0))));
    }
    expect(shown.join('').replace('\r\r', '\r')).toBe('\x1b[1;31m中文😀\x1b[0m\r\na 报告.txt\r\n');
  }
});

test.each([
  ['UTF-8 lines', Buffer.from('😀 报告\n'.repeat(900))],
  ['one UTF-8 line', Buffer.from('😀报告'.repeat(900))],
  ['GBK lines', iconv.encode('编译报告\n'.repeat(900), 'cp936')],
])('wherever long output is cut, characters stay whole: %s', async (_, bytes) => {
  for (const half of [100, 101, 102, 103, 2000, 2001, 2002, 2003]) {
    const capture = new Capture(half);
    capture.add(bytes.toString('latin1'));
    const text = await new OutputDecoder({ system: 'cp936' }).read(capture.take(false));
    expect(text).toMatch(/^[😀编译报告 \n]+\[… \d+ bytes left out …\][😀编译报告 \n]+$/u);
  }
});

test.each([
  ['\x1b[1mbold\x1b[0m\r\nnext', 'bold\nnext'],
  [' 10%\r 50%\r100%\r    \r\ndone', '100%\ndone'],
  ['one\x1b[2K\x1b[1Gtwo', 'two'],
  ['wait |\b/\b-\bok', 'wait ok'],
  ['\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['\x1b]0;never closed\nkept', '\nkept'],
])('%j is cleaned to %j', (output, plain) => expect(plainText(output)).toBe(plain));

test('no output or command leaves a control sequence other than a colour', () => {
  const control = /[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]/;
  const property = fc.property(noisy, (text) => {
    expect(coloursOnly(text).replace(/\x1b\[[\d;:]*m/g, '')).not.toMatch(control);
    expect(plainText(text)).not.toMatch(/(?![\n\t])\p{Cc}/u);
    expect(visibleText(text).replace(/\r\n|\t/g, '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    for (const shell of ['bash', 'powershell']) expect(typeableCommand(text, shell)).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, { ...seed, numRuns: 2000 });
});

test.skipIf(process.platform === 'win32')('a command made typeable means the same to bash', () => {
  expect(typeableCommand('npm init\n', 'bash')).toBe('npm init');
  const property = fc.property(noisy, (text) => {
    const typed = typeableCommand(`cat <<'END'\n${text}\nEND`, 'bash');
    expect(execFileSync('bash', ['--norc', '-c', typed], { encoding: 'utf8' })).toBe(`${text}\n`);
  });
  fc.assert(property, { ...seed, numRuns: 30 });
});

test('an excerpt is within its limit and well formed, and its files do not pile up', async () => {
  const folder = temporaryFolder();
  const property = fc.asyncProperty(noisy, fc.integer({ min: 300, max: 600 }), async (text, limit) => {
    const shown = await excerpt(text.repeat(100), limit, folder);
    expect(shown.length).toBeLessThanOrEqual(limit);
    expect(shown).not.toMatch(/[\ufffd\p{Cs}]/u);
  });
  await fc.assert(property, seed);
  expect(fs.readdirSync(folder)).toHaveLength(20);
});
