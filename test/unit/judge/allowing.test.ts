import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../../../src/core/files/workspace';
import { plainWords } from '../../../src/core/shell/judge/grammar';
import { Judge } from '../../../src/core/shell/judge/judge';
import { ALLOWED, BLOCKED, createJudge, GRAMMARS, lines } from './judging';

const allowed = ALLOWED;

test('everyday commands that match a rule are allowed', async () => {
  const { except, root } = createJudge({ 'src/a.ts': '', '.env': '' });
  const both = lines`
    npm test -- --watch=false -t 'a b'
    git log --format=%h -n 5 HEAD~2..HEAD -- src
    git status && npm test 2>&1 | grep fail
    cd src; ls
    ls src/*.ts
    cat .env.example
    cat '我的 项目/大纲.md'
    grep -rn 'TODO.*later' src
    echo https://example.com/a
    git status⏎npm test⏎`;
  const bash = [
    'ls >/dev/null 2>&1',
    'ls &>/dev/null',
    'echo a >&2',
    'cat < src/a.ts',
    'ls \\\n -l',
    'ls # all',
  ];
  const powershell = [
    'ls 2>$null',
    'ls > $null',
    'GIT status',
    'cat .\\src\\a.ts',
    'ls\r\nls',
    'ls -Path:src',
  ];
  expect(await except('allow', 'bash', [...both, ...bash, `cat '${root}/src/a.ts'`], { allowed })).toEqual(
    [],
  );
  expect(await except('allow', 'powershell', [...both, ...powershell], { allowed })).toEqual([]);
});

test('bash: no rule applies to syntax that could hide something', async () => {
  const commands = lines`
    ls \ #; make
    ls⏎\make
    ls⏎\⏎make
    npm te\⏎stx
    npm\ test
    echo "$A"
    echo $\⏎A
    echo $[1]
    echo $'\x41'
    cat .e{n,}v
    cat .en{u..w}
    A=1; ls
    ls >& out
    ls >> out
    ls <> out
    ls 2>/dev/null >out
    ls >/dev/null ../x
    ls > $null
    cat <<E⏎a⏎E
    cat < $A
    ls() { make; }; ls
    (ls)
    ls &&
    ls ;; ls
    ; ls
    echo 'a
    # nothing`;
  const unseen = ['ls\rmake', 'ls\r\nls', 'ls \u202e', 'ls\u00a0a', 'ls \0', ''];
  expect(await createJudge().except('ask', 'bash', [...commands, ...unseen], { allowed })).toEqual([]);
});

test('PowerShell: no rule applies to syntax that could hide something', async () => {
  const commands = lines`
    echo a >out
    echo a *>out
    echo a > '$null'
    echo a > $out
    echo ‘a'; make; echo 'b’
    echo “a"; make; echo "b”
    echo a(make)
    echo { make }
    echo @a
    echo a,@b
    echo $env:KEY
    echo "$a"
    echo a,#'⏎make #'
    echo 'a'#'⏎make #'
    echo 'a'.Length
    git log --% %KEY%
    npm test 'a&make'
    npm test %DEEPSEEK_API_KEY%
    ls & make
    #requires -Modules a⏎ls
    cat .e´nv
    cat env:KEY
    ls Env:
    ls HKCU:\Software
    cat C:\Windows\win.ini
    cat ..\x
    cat a,..\x
    cat –Path:..\x
    cat \\server\share\x
    cat FileSystem::/etc/hosts
    cat .ENV`;
  expect(await createJudge().except('ask', 'powershell', [...commands, 'ls\rmake'], { allowed })).toEqual([]);
});

test('no rule applies to a word or glob that could name a secrets file or an outside path', async () => {
  const commands = lines`
    cat '.e'nv
    cat config/.env.local
    cat keys/server.pem
    cat .e*
    cat .en?
    cat .[e]nv
    cat *
    cat *.p?m
    cat id_*
    cat [[:alpha:]]d_rsa
    cat .*/config
    cat *.backup
    grep -r KEY --include='.env*'
    grep --file=../x a
    grep -f../x a
    grep -rf.env a
    git log -p HEAD:.env
    cat < .env
    cat src/../../x
    cat /e*/hostname
    cat ~
    cat ~root/x
    cd .. && ls
    cd && ls
    cd - && ls
    cd src || cat ../x
    cd .aws && cat credentials`;
  const { except } = createJudge({ 'src/': '', '.ssh/config': '', '.env.backup': '' });
  expect(await except('ask', 'bash', commands, { allowed })).toEqual([]);
});

test.skipIf(process.platform === 'win32')('links are followed', async () => {
  const { except, at } = createJudge({ '../other/a.txt': '', '.env': '', 'src/a.ts': '' });
  fs.symlinkSync(at('../other'), at('out'));
  fs.symlinkSync(at('.env'), at('notes.txt'));
  fs.symlinkSync(at('../other/a.txt'), at('src/far.md'));
  fs.symlinkSync(at('.'), at('self'));
  fs.symlinkSync(at('src'), at('near'));

  const commands = lines`
    cat out/a.txt
    cat ou?/a.txt
    cat notes.txt
    cat *.txt
    cat src/*.md
    cd src && cat far.md
    cat self/../other/a.txt
    cat near/a.ts`;
  expect(await except('ask', 'bash', commands, { allowed })).toEqual(['cat near/a.ts']);
});

test('another root is inside the workspace, and a folder outside it is not', async () => {
  const { check, at } = createJudge({}, ['a', 'b']);
  expect(await check('bash', 'ls ../b', { allowed })).toMatchObject({ verdict: 'allow' });
  expect(await check('bash', 'ls', { allowed, cwd: at('.') })).toMatchObject({ verdict: 'ask' });
});

test('with no folder open, commands are still judged', async () => {
  const judge = new Judge(GRAMMARS, new Workspace(() => []));
  const verdicts = [];
  for (const command of ['ls *.ts', 'cat ../x', 'cat /etc/hosts', 'cat .env', 'rm x']) {
    const { refusal, missingRules } = await judge.judge(command, { shell: 'bash', cwd: undefined });
    verdicts.push(refusal(BLOCKED) ? 'block' : missingRules(allowed)?.length === 0 ? 'allow' : 'ask');
  }
  expect(verdicts).toEqual(['allow', 'ask', 'ask', 'ask', 'block']);
});

test.each([
  ['git push', 'git push origin main', 'git push --force'],
  ['find', "find . -name '*.ts'", 'find . -delete'],
  ['find', 'find src', 'find . -exec cat {} +'],
  ['git log', 'git log -p', 'git log --output=x'],
  ['timeout', 'timeout 5 ls', 'timeout 5 make'],
  ['uv run pytest', 'uv run pytest -q', 'uv run python x.py'],
  ['python', 'python x.py', "python -c 'print(1)'"],
  ['bash test.sh', 'bash test.sh -v', 'bash -c ls'],
  ['xargs', 'ls', 'ls | xargs cat'],
  ['"my tool" a', "'my tool' a b", 'my tool a'],
  [' ', 'ls', 'make'],
])('the rule %j covers %j but not %j', async (rule, covered, other) => {
  const { except } = createJudge();
  expect(await except('allow', 'bash', [covered, other], { allowed: [rule, 'ls', 'cat'] })).toEqual([other]);
});

test.each([
  ['npm test -- -u', 'npm test'],
  ['npm run build 2>&1', 'npm run build'],
  ['git status --short', 'git status'],
  ['ls -la src', 'ls'],
  ['echo hello', 'echo'],
  ['python -m pytest -q', 'python -m pytest'],
  ['python main.py a', 'python main.py'],
  ['uv run pytest -q', 'uv run pytest'],
  ['npx tsc --noEmit', 'npx tsc'],
  ['make check | grep FAIL', 'make check'],
  ['python', undefined],
  ['python -u main.py', undefined],
  ["node -e '1'", undefined],
  ['bash -c ls', undefined],
  ['npm run', undefined],
  ['git -C src status', undefined],
  ['sudo ls', undefined],
  ['curl -s example.com', undefined],
  ['git reset --hard', undefined],
  ['npm test > out', undefined],
  ['cat .env', undefined],
  ['make a && make b', 'make a; make b'],
  ['git restore --staged a', undefined],
  ['git checkout main', undefined],
  ['git checkout -b fix/login', 'git checkout -b'],
  ['make', 'make $'],
  ['make -n', 'make -n $'],
  ['black --check src', 'black --check'],
  ['git log -n 3', 'git log'],
  ['cd web && npm ci && npm run build 2>&1 | tail -20', 'cd; npm ci; npm run build'],
  ['source .venv/bin/activate && pytest -q 2>&1 | tail -8', 'pytest'],
  ['. venv/bin/activate && make docs', '. venv/bin/activate; make docs'],
  [
    'git add -A && git commit -m "$(cat <<\'EOF\'\nfix(api): don\'t read `.env` or /etc\n\n$5 "more"\nEOF\n)"',
    'git add; git commit',
  ],
  ["git commit -F - <<'EOF'\nFix it\nEOF", 'git commit'],
  ["git commit -am 'Serve /api/users from ../lib'", 'git commit'],
  ["curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:5000/a?b=1", 'curl http://127.0.0.1:5000'],
  ['curl -L localhost:3000', undefined],
  ['npm test && git reset --hard', undefined],
  ['git submodule status', 'git submodule status'],
  ['yarn workspace web test', 'yarn workspace web test'],
  ['pnpm --filter web run build', 'pnpm --filter web run build'],
  ['time npm test', 'time npm test'],
  ['uv run python a.py', 'uv run python a.py'],
  ['npx tsx a.ts', 'npx tsx a.ts'],
])('for %j the rules on offer are %j', async (command, rule) => {
  const { check } = createJudge();
  const offered = rule?.split('; ') ?? [];
  expect(await check('bash', command)).toMatchObject({ verdict: 'ask', offered });
  if (rule) expect((await check('bash', command, { allowed: offered })).verdict).toBe('allow');
});

test.each([
  ['make -n', 'make wipe', 'make', 'make -n -f other'],
  ['make -n install', 'make install'],
  ['make', 'make install'],
  ['make test', 'make test clean', 'make test --eval=a'],
  ['./deploy.sh --dry-run', './deploy.sh', './deploy.sh production'],
  ['npm publish --dry-run', 'npm publish', 'npm publish --dry-run --no-dry-run'],
  ['cargo fmt --check', 'cargo fmt'],
  ['terraform state list', 'terraform state rm a', 'terraform state push a'],
  ['python manage.py test', 'python manage.py flush', 'python manage.py migrate'],
  ['npx prisma migrate dev', 'npx prisma migrate reset'],
  ['npm cache verify', 'npm cache clean'],
  ['npm audit', 'npm audit fix'],
  ['sqlite3 a.db .tables', "sqlite3 a.db 'drop table a'"],
  ['git mv a b', 'git mv -f a b'],
  ['git apply --check a', 'git apply --check --apply a'],
  ['git lfs ls-files', 'git lfs prune'],
  ['git bisect start', 'git bisect run make'],
  ['git branch', 'git branch -d old', 'git branch -vD old', 'git branch --del old', 'git branch -m a b'],
  ['git tag', 'git tag -d v1', 'git tag --del v1', 'git tag -f v1'],
  ['git reset', 'git reset --har', 'git reset --h', 'git reset --kee', 'git reset HEAD~3', 'git reset main'],
  ['git commit -m a', 'git commit --am', `git commit -m '${'a '.repeat(4000)}' --amend`],
  [
    'git push',
    'git push --forc',
    'git push --mirr',
    'git push -uf',
    'git push origin :main',
    'git push --force-w',
  ],
  ['git push --dry-run', 'git push'],
  ['git switch main', 'git switch --disc main', 'git switch -fc a', 'git switch -C main'],
  ['git checkout -b a', 'git checkout a.ts', 'git checkout -b a -f', 'git checkout -B a'],
  ['git merge a', 'git merge --abo'],
  ['git worktree list', 'git worktree remove a', 'git worktree prune'],
  ['git reflog', 'git reflog expire --all'],
  ['git gc', 'git gc --prune=now'],
  ['git fetch', 'git fetch origin +main:main'],
  ['git diff', 'git diff --out=a'],
  [
    'curl localhost:3000/a',
    'curl localhost:3001',
    'curl localhost:3000 example.com',
    'curl localhost:3000@example.com',
    'curl -x example.com localhost:3000',
    'curl -X DELETE localhost:3000/a',
    'curl -o a localhost:3000',
    'curl -d @.env localhost:3000',
  ],
])('Always Allow on %j covers none of its graver relatives', async (shown, ...relatives) => {
  const { check, except } = createJudge();
  const { offered } = await check('bash', shown);
  expect(await except('ask', 'bash', [shown, ...relatives], { allowed: offered })).toEqual([shown]);
});

test('a rule still covers the harmless relatives of its command', async () => {
  const allowed = ['npm test', 'make test', 'git branch', 'git commit', 'curl localhost:3000', 'make docs $'];
  const commands = lines`
    npm test -- -t delete
    npm test -- remove-user.test.ts
    npm test | grep -c FAIL | sort | head -n 3
    make test -j 4
    make docs
    git branch -vv --merged
    git commit -m 'Remove --force'
    curl -sS -X POST -H 'Accept: text/plain' -d a=1 localhost:3000/users`;
  expect(await createJudge().except('allow', 'bash', commands, { allowed })).toEqual([]);
});

test('a filter, an activation or a quotation that could do more needs a rule of its own', async () => {
  const commands = lines`
    npm test | tail a.log
    npm test | sort -o a
    npm test | grep -r KEY
    npm test | ./tail
    source .venv/bin/activate && npm test
    source ../other/bin/activate && pytest
    source setup.sh && pytest
    git commit -m "$(cat <<EOF⏎$(make)⏎EOF⏎)"
    git commit -m "$(cat <<'EOF'⏎a⏎EOF⏎make⏎)"
    git commit -m "$(cat <<'EOF'⏎a⏎EOF)$(make⏎EOF⏎)"
    git commit -m "$(cat <<'EOF'⏎a) ´make´⏎EOF⏎)"
    git commit -m $(cat <<'EOF'⏎a --amend⏎EOF⏎)
    git commit -F .env
    pytest <<'EOF'⏎a⏎EOF`;
  const allowed = ['npm test', 'pytest', 'git commit'];
  expect(await createJudge().except('ask', 'bash', commands, { allowed })).toEqual([]);
});

test('plain words are one program with plain arguments', () => {
  expect(plainWords(`git commit -m 'a; b' "" c\\ d\n`, 'bash')).toEqual([
    ...['git', 'commit', '-m', 'a; b', '', 'c d'],
  ]);
  expect(plainWords(".\\a.exe --b='c''d'", 'powershell')).toEqual(['.\\a.exe', "--b=c'd"]);

  for (const command of ['a | b', 'a; b', 'a &', 'a 2>&1', 'a $b', 'a $(b)', "a 'b", '', '('.repeat(99)]) {
    expect(plainWords(command, 'bash'), command).toBeUndefined();
    expect(plainWords(command, 'powershell'), command).toBeUndefined();
  }
  for (const command of ['A=1 a', 'a *.ts', 'a ~', 'a {b,c}']) {
    expect(plainWords(command, 'bash'), command).toBeUndefined();
  }
  // It is judged as a string, so it must not be run as a program.
  expect(plainWords("'reboot'", 'powershell')).toBeUndefined();
});

test('a path cannot slip through behind a great many words, or inside a very long one', async () => {
  const commands = [`cat ${'a '.repeat(5000)}.env`, `cat ${'./'.repeat(3000)}../x`];
  expect(await createJudge().except('ask', 'bash', commands, { allowed })).toEqual([]);
});
