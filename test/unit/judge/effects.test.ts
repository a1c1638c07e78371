import { expect, test } from 'vitest';
import { createJudge } from './judging';

test.each([
  ['bash', 'rmdir build', 'deletes'],
  ['bash', 'git -C src clean -fd', 'deletes'],
  ['bash', 'git clean -n', ''],
  ['bash', 'pnpm --filter web add react', 'network'],
  ['bash', 'yarn workspace web add react', 'network'],
  ['bash', 'python3.11 -m pip install x', 'network'],
  ['bash', 'docker compose down -v', 'deletes'],
  ['bash', 'ruff format .', 'writes'],
  ['bash', 'git checkout v1.2.0', ''],
  ['bash', 'ruby -Ilib a.rb', ''],
  ['bash', 'unzip -l a.zip', ''],
  ['bash', 'git restore a.ts', 'discards'],
  ['bash', 'git restore --staged a.ts', ''],
  ['bash', 'git checkout HEAD a', 'discards'],
  ['bash', 'git checkout -b fix/v1.2', ''],
  ['bash', 'git stash drop', 'discards'],
  ['bash', 'git push origin +main', 'discards network'],
  ['bash', 'git push --follow-tags', 'network'],
  ['bash', "git commit -m 'reset --hard'", ''],
  ['bash', 'cp a /tmp/b', 'outside writes'],
  ['bash', 'cat "$HOME/a"', 'outside'],
  ['bash', 'for f in /etc/*; do echo $f; done', 'outside'],
  ['bash', 'gcc -I../include a.c', 'outside'],
  ['bash', 'cd src && cat ../a', ''],
  ['bash', "sed -n '/start/,/end/p' a", ''],
  ['bash', "git commit -m 'a / b'", ''],
  ['bash', '/usr/bin/env ls >/dev/null 2>&1', ''],
  ['bash', 'curl -sSLo a https://example.com/a', 'network writes'],
  ['bash', 'python3 -m pip install a', 'network'],
  ['bash', 'npm test -- -t update', ''],
  ['bash', 'python -m pytest -c a.ini', ''],
  ['bash', 'python - <<E\nprint(1)\nE', 'opaque'],
  ['bash', "node -e '1'", 'opaque'],
  ['bash', 'bash -c "$A"', 'opaque'],
  ['bash', 'bash <(curl a)', 'opaque network'],
  ['bash', "bash -c 'ls'", ''],
  ['bash', 'source a.sh', 'opaque'],
  ['bash', '/bin/l? a', 'opaque'],
  ['bash', '[ -f a ] && ls', ''],
  ['bash', 'echo a | sudo tee b', 'admin writes'],
  ['powershell', 'git checkout -- .', 'discards'],
  ['powershell', 'git log --format=%h', ''],
  ['powershell', 'echo a >b', 'writes'],
  ['powershell', 'copy a $env:TEMP\\b', 'outside writes'],
  ['powershell', "[IO.File]::Delete('a')", 'deletes'],
  ['powershell', 'Start-Process make -Verb RunAs', 'admin'],
  ['powershell', '& $program', 'opaque'],
  ['powershell', 'cmd /c dir /b', ''],
  ['powershell', 'gci | ? { $_.Length -gt 1kb } | select -First 3 Name, Length', ''],
  ['powershell', '$env:A = "b"; npm test -- --x=1', ''],
  ['powershell', "echo 'a", 'opaque'],
])('%s: %j has the effects %j', async (shell, command, effects) => {
  expect((await createJudge({ 'src/': '' }).check(shell, command)).effects.join(' ')).toBe(effects);
});

test('the programs are listed once each, wrappers included', async () => {
  const { programs } = await createJudge().check('bash', 'sudo /usr/bin/make | tee a; make $(date)');
  expect(programs.toSorted()).toEqual(['date', 'make', 'sudo', 'tee']);
});
