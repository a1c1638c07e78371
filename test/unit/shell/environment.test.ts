import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commandEnvironment } from '../../../src/core/shell/environment';
import { describeShell, findShell } from '../../../src/core/shell/find-shell';
import { isAlive } from '../../support/processes';
import { createShellTools } from '../../support/shell';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

test('a key is hidden in any letter case, as Windows reads it', () => {
  expect(commandEnvironment({ DeepSeek_Api_Key: 'sk-1' }, ['DEEPSEEK_API_KEY'])).not.toHaveProperty(
    'DeepSeek_Api_Key',
  );
});

test('on Windows, PowerShell 7 is preferred, and with 5.1 the model is told that && is unavailable', async () => {
  const { at, write } = createWorkspace();
  const env = { Path: at('bin'), SYSTEMROOT: at('Windows'), ProgramFiles: at('Programs') };
  const install = (file) => (write(file, ''), fs.chmodSync(at(file), 0o755));
  const described = async () => describeShell(await findShell('win32', env), true);

  expect(await described()).toContain('No supported shell');
  install('Windows/System32/WindowsPowerShell/v1.0/powershell.exe');
  expect(await described()).toMatch(/PowerShell 5\.1.*&& and \|\| are unavailable.*quotes.*curl\.exe/);
  install('bin/pwsh.exe');
  expect(await described()).toContain('PowerShell 7');
  expect(describeShell(await findShell('win32', env), false)).toContain('no shell');
});

describe.skipIf(process.platform === 'win32')("the user's environment", () => {
  const withRc = (rc: string, env = {}) =>
    createShellTools({
      files: { '../home/.bashrc': rc },
      env: { SHELL: '/bin/bash', ...env },
      hidden: ['DEEPSEEK_API_KEY', 'OPENAI_API_KEY'],
    });
  // macOS starts a login shell, which reads other files.
  const onLinux = test.runIf(process.platform === 'linux');

  test('the shell and its version are found without reading rc files', async () => {
    const { runner, at } = withRc('touch ~/read');
    expect(describeShell(await runner.shell(), true)).toMatch(/bash \d+\.\d+/);
    expect(fs.existsSync(at('../home/read'))).toBe(false);
  });

  onLinux('PATH comes from the rc file, which is read once and whose chatter is dropped', async () => {
    const { run, read } = withRc('echo welcome; echo once >>~/read; export PATH=/opt/nvm:$PATH');
    expect((await run('echo $PATH')).text).toMatch(/^\/opt\/nvm:/);
    await run('true');
    expect(read('../home/read').toString()).toBe('once\n');
  });

  onLinux('no alias, function or start-up file replaces the approved command', async () => {
    const rc =
      'alias echo="echo alias"; echo() { printf function; }; export -f echo; export BASH_ENV=~/.bashrc';
    expect((await withRc(rc).run('echo plain')).text).toBe('plain\nExit code 0.');
  });

  onLinux(
    "neither keys nor the editor's variables reach a child, even when the rc file exports them",
    async () => {
      const env = { DEEPSEEK_API_KEY: 'sk-host', ELECTRON_RUN_AS_NODE: '1', VSCODE_PID: '1' };
      const { run, read } = withRc('env >~/seen; export OPENAI_API_KEY=sk-rc', env);
      const { text } = await run('env | grep -E "sk-host|sk-rc|^ELECTRON_|^VSCODE_|^BREAD_NODE"');
      expect(text).toBe('(no output)\nExit code 1.');
      expect(read('../home/seen').toString()).not.toContain('sk-host');
    },
  );

  onLinux('an rc file that hangs holds up neither Stop nor, for long, the command', async () => {
    const { run, read } = withRc('echo $$ >~/pid; sleep 600');
    const stop = new AbortController();
    const stopped = run('echo first', {}, { signal: stop.signal });
    const pid = await until('the rc file', () => Number(read('../home/pid')));
    stop.abort();
    expect((await stopped).status).toBe('stopped');
    expect(isAlive(pid)).toBe(true);

    expect((await run('echo second')).text).toBe('second\nExit code 0.');
    await until('the rc file to be ended', () => !isAlive(pid));
  });

  test.runIf(fs.existsSync('/bin/zsh'))('a zsh user gets their own variables, in bash', async () => {
    const files = { '../home/.zshrc': 'export FROM_RC=zsh' };
    const { run } = createShellTools({ files, env: { SHELL: '/bin/zsh', ZDOTDIR: undefined } });
    expect((await run('echo $FROM_RC $BASH_VERSION')).text).toMatch(/^zsh \d/);
  });

  test('a SHELL that does not exist is passed over', async () => {
    expect((await withRc('', { SHELL: '/no/such/shell' }).run('echo hi')).text).toBe('hi\nExit code 0.');
  });
});
