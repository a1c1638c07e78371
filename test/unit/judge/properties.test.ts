import { Tree } from '@vscode/tree-sitter-wasm';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plainWords } from '../../../src/core/shell/judge/grammar';
import { ALLOWED, createJudge } from './judging';

const SHELLS = ['bash', 'powershell'];
const seeded = { seed: 5, numRuns: 400 };
const text = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(''));

const allowedCommand = fc.constantFrom(
  'npm test',
  'ls -la',
  "echo 'a; b'",
  'echo "a"',
  'ls 2>&1',
  'echo a#b',
);
const padding = text([' ', '\t', '\n', '\\\n', '`\n', '\r'], 2);
/** Each puts `b` where the shell would run it. */
const JOINS = [
  ...[';', '&&', '||', '|', ' & ', '\n', '\r\n', ' # a\n'].flatMap((join) => [
    `{a}${join}{b}`,
    `{b}${join}{a}`,
  ]),
  ...['{a} $({b})', '{a} "$({b})"', '{a}; ({b})', '{a} > $({b})', '{a} x$({b})'],
];
const OWN_JOINS = {
  bash: ['{a} `{b}`', '{a} <({b})', '{a} |& {b}', '{a} \\ #;{b}', '{a} <<E\n$({b})\nE', '{a} ${x:-$({b})}'],
  powershell: ['{a} ({b})', '{a} @({b})', '{a}\r{b}', '{a} | % {{b}}', "{a} ‘a';{b};echo 'a’", '{a} \\;{b}'],
};
const joined = (shell, other) =>
  fc
    .tuple(fc.constantFrom(...JOINS, ...OWN_JOINS[shell]), allowedCommand, other)
    .map(([join, a, b]) => join.replace('{a}', () => a).replace('{b}', () => b));

test.each(SHELLS)('%s: no way of joining an allowed command to another is allowed', async (shell) => {
  const { check } = createJudge();
  const other = fc.tuple(padding, fc.constantFrom('make', 'npm publish', './ls', 'lsof'), padding);
  const commands = joined(
    shell,
    other.map((parts) => parts.join('')),
  );
  const isNotAllowed = async (command) =>
    (await check(shell, command, { allowed: ALLOWED })).verdict !== 'allow';
  await fc.assert(fc.asyncProperty(commands, isNotAllowed), seeded);
});

test.each(SHELLS)('%s: every way of joining a blocked program to a command is blocked', async (shell) => {
  const { check } = createJudge();
  const commands = joined(shell, fc.constantFrom('rm x', ' sudo rm x ', 'shutdown'));
  const isBlocked = async (command) =>
    (await check(shell, command, { allowed: ALLOWED })).verdict === 'block';
  await fc.assert(fc.asyncProperty(commands, isBlocked), seeded);
});

test.each(SHELLS)('%s: any text gets a verdict, and none is allowed without a rule', async (shell) => {
  const { check } = createJudge();
  const pieces = [
    ...' \n\r\t\0\'"`$(){}[]<>|&;#\\*?~=,.-/@%“’–你\ud800'.split(''),
    ...[
      '<<E',
      'E',
      '$(',
      '${',
      "$'",
      '@"',
      '--%',
      'ls ',
      'sh -c ',
      'cmd /c ',
      'sudo ',
      'cd ',
      'case ',
      'constructor ',
    ],
  ];
  const isJudged = async (command) => {
    plainWords(command, shell);
    return (await check(shell, command)).verdict !== 'allow';
  };
  await fc.assert(fc.asyncProperty(text(pieces, 25), isJudged), seeded);
});

test('every syntax tree is freed, whether it parses or not', async () => {
  const freed = vi.spyOn(Tree.prototype, 'delete');
  onTestFinished(() => freed.mockRestore());
  await createJudge().except('ask', 'bash', ['ls;', "ls '", "sh -c 'ls;'"]);
  expect(freed).toHaveBeenCalledTimes(4);
});
