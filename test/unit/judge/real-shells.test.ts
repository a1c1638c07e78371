// The scanners are compared with the shells themselves, on odd ways of writing the arguments of a command.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainWords } from '../../../src/core/shell/judge/grammar';
import { powershell, underWine } from '../../support/programs';
import { createJudge } from './judging';

const RUNS = 3000;

/** The samples that a rule for `show` allows as one command, with the arguments that the judge sees. */
async function allowedSamples(shell, pieces) {
  const { check, root } = createJudge();
  const samples = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 7 }), {
    seed: 5,
    numRuns: RUNS,
  });
  const found = [];
  for (const command of new Set(samples.map((sample) => `show ${sample.join('')}`))) {
    const words = plainWords(command, shell);
    if (words && (await check(shell, command, { allowed: ['show'] })).verdict === 'allow') {
      found.push({ command, args: words.slice(1) });
    }
  }
  expect(found.length).toBeGreaterThan(100);
  return { found, root };
}

test.skipIf(process.platform === 'win32')('bash passes the very arguments that were judged', async () => {
  const pieces = [...'qz你  \t\n\'\'""\\\\#$;&|(){},=!-'.split(''), "''", '""', '\\\n'];
  const { found, root } = await allowedSamples('bash', pieces);

  // With an empty PATH and these letters, `show` is all that could run.
  const script = `PATH=; show() { for a; do printf '%s\\1' "$a"; done; }
    while IFS= read -rd '' line; do eval "$line" 2>&1; printf '\\0'; done`;
  const input = found.map(({ command }) => `${command}\0`).join('');
  const outputs = execFileSync('bash', ['-c', script], { input, cwd: root, encoding: 'utf8' }).split('\0');

  const real = found.map(({ command }, index) => ({
    command,
    args: outputs[index].split('\x01').slice(0, -1),
  }));
  expect(real).toEqual(found);
});

test(
  'PowerShell finds one command with constant arguments in whatever was allowed',
  { timeout: 300_000, skip: underWine },
  async () => {
    const pieces = [...'qz你  \n\'\'""‘’“”`#$@;&|(){}<>,:.=-–%'.split(''), "''", '--', '-q', '`\n'];
    const { found } = await allowedSamples('powershell', pieces);

    // This only parses. It prints the index of each command that holds anything more.
    const script = `
    $constant = '^(ScriptBlock|NamedBlock|Pipeline|Command|CommandParameter|ArrayLiteral|(String)?ConstantExpression)Ast$'
    $index = 0
    foreach ($line in [Console]::In.ReadToEnd().Split(' ')) {
      $text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($line))
      $errors = $null
      $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
      $kinds = @(foreach ($node in $tree.FindAll({ $true }, $true)) { $node.GetType().Name })
      if (!$errors -and (($kinds -notmatch $constant) -or ($kinds -eq 'CommandAst').Count -ne 1)) { $index }
      $index++
    }
    "parsed $index"`;
    const input = found.map(({ command }) => Buffer.from(command).toString('base64')).join(' ');
    const options = ['-NoProfile', '-EncodedCommand', Buffer.from(script, 'utf16le').toString('base64')];
    const output = execFileSync(await powershell(), options, { input, encoding: 'utf8' })
      .trim()
      .split(/\r?\n/);

    expect(output.map((line) => found[line]?.command ?? line)).toEqual([`parsed ${found.length}`]);
  },
);
