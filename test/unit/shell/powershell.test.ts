import { execFileSync } from 'node:child_process';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import type { Shell } from '../../../src/core/shell/find-shell';
import { shellLaunch, throughCmd } from '../../../src/core/shell/launch';
import { Runner } from '../../../src/core/shell/runner';
import { WINDOWS_SWEEP } from '../../../src/core/shell/sweep-scripts';
import { typeableCommand } from '../../../src/core/shell/terminal-text';
import { powershell } from '../../support/programs';
import { createWorkspace } from '../../support/workspace';

let shell: Shell;
beforeAll(async () => {
  shell = { kind: 'powershell', path: await powershell(), version: '7' };
}, 300_000);

async function run(command: string) {
  const { at } = createWorkspace({ '我的 [项目]/报告.txt': '' });
  const runner = new Runner({ ...process.env, SHELL: undefined, POWERSHELL_TELEMETRY_OPTOUT: '1' }, []);
  onTestFinished(() => runner.dispose());
  const execution = await runner.start({ shell, command }, at('我的 [项目]'), new AbortController().signal);
  const { code } = await execution.closed;
  return { code, output: (await execution.takeOutput()).trim() };
}

test('text, Chinese names, tables and native programs come out whole and in order', async () => {
  const { code, output } = await run(`
    echo 'hi "你好" 100% $x'
    node -e "console.error('one'); console.log('two')"
    Write-Host three
    Get-ChildItem | Select-Object Name # a comment`);
  expect(output).toMatch(/^hi "你好" 100% \$x\none\ntwo\nthree\s+Name\s+----\s+报告.txt$/);
  expect(code).toBe(0);
});

test("a native program's bytes pass through PowerShell untouched", async () => {
  const { output } = await run(`node -e "process.stdout.write('a' + String.fromCharCode(13) + 'b')"`);
  expect(output).toBe('b');
});

test.each([
  ['node -e "process.exit(4)"', 4, /^$/],
  ['node -e "process.exit(4)"; echo on', 0, /^on$/],
  ['echo before; exit 5', 5, /^before$/],
  ['Get-Item missing', 1, /Cannot find path/],
  ['throw "broken"', 1, /broken/],
  ['echo ran; echo a |', 1, /^At line[^]*empty pipe/],
  ['Read-Host name', 1, /NonInteractive/],
])('%s exits with %i', async (command, code, output) => {
  const result = await run(command);
  expect(result).toEqual({ code, output: expect.stringMatching(output) });
  expect(result.output).not.toMatch(/\$bread/);
});

test('a command made typeable is one line and means the same', async () => {
  const typed = typeableCommand('$a = \'“x”\t`$(1)\'\necho "[$a]"', 'powershell');
  expect(typed).not.toMatch(/\p{Cc}/u);
  expect((await run(typed)).output).toBe('[“x”\t`$(1)]');
});

test('on Windows neither the command nor its folder passes through cmd', () => {
  const place = { cwd: '\\\\server\\a&b', env: {}, platform: 'win32' as const };
  const launch = shellLaunch({ ...shell, path: 'pwsh.exe' }, 'echo "%PATH%" & x', place);
  expect(launch).toMatchObject({ input: 'echo "%PATH%" & x', options: { env: { BREAD_FOLDER: place.cwd } } });

  const quotedWords = /^"("[^"%\n]+" )+2>&1"$/;
  expect(launch.args.at(-1)).toMatch(quotedWords);
  expect(throughCmd({}, 'powershell.exe', [WINDOWS_SWEEP]).args.at(-1)).toMatch(quotedWords);
});

test("the Windows watchdog picks the last roots' children, and not an older process with a reused parent id", () => {
  const windows = `
    function taskkill { "$args" }
    function Get-CimInstance {
      foreach ($row in (11, 1, 0), (21, 2, 0), (22, 2, -1), (31, 3, 0), (41, 4, 0)) {
        [pscustomobject]@{ ProcessId = $row[0]; ParentProcessId = $row[1]; CreationDate = (Get-Date).AddDays($row[2]) }
      }
    }`;
  const output = execFileSync(shell.path, ['-NoProfile', '-Command', `${windows}\n${WINDOWS_SWEEP}`], {
    input: '1 2\n2 3\n',
    env: { ...process.env, BREAD_SINCE: String(Date.now() - 60_000), POWERSHELL_TELEMETRY_OPTOUT: '1' },
    encoding: 'utf8',
  });
  expect(output.trim().split(/\r?\n/)).toEqual(['/T /F /PID 21', '/T /F /PID 31']);
});
