import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';

/** A shell whose grammar the judge parses. No other is ever given a command. */
export interface Shell {
  kind: 'bash' | 'powershell';
  path: string;
  /** Empty when the shell did not tell. */
  version: string;
}

/** bash answers in a few milliseconds, and the first request waits for it. */
const VERSION_TIMEOUT_MS = 1000;

/** Reads no rc file or profile, so it is quick. */
export async function findShell(
  platform: NodeJS.Platform,
  env: NodeJS.ProcessEnv,
): Promise<Shell | undefined> {
  return platform === 'win32' ? findPowerShell(env) : findBash(env);
}

async function findBash(env: NodeJS.ProcessEnv): Promise<Shell | undefined> {
  const bash = await findProgram(['bash'], [...searchPath(env), '/bin', '/usr/bin']);
  if (!bash) return undefined;

  const banner = await new Promise<string>((resolve) => {
    execFile(bash, ['--version'], { env: {}, timeout: VERSION_TIMEOUT_MS }, (_, output) => resolve(output));
  });
  return { kind: 'bash', path: bash, version: /\d+\.\d+/.exec(banner)?.[0] ?? '' };
}

/** The file's name tells the version. Asking PowerShell would hold up the first request by a second. */
async function findPowerShell(env: NodeJS.ProcessEnv): Promise<Shell | undefined> {
  const installed = path.join(inAnyCase(env, 'ProgramFiles') ?? 'C:\\Program Files', 'PowerShell', '7');
  const modern = await findProgram(['pwsh.exe'], [...searchPath(env), installed]);
  if (modern) return { kind: 'powershell', path: modern, version: '7' };

  const classic = await findProgram(['powershell.exe'], [systemPath(env, 'WindowsPowerShell', 'v1.0')]);
  return classic ? { kind: 'powershell', path: classic, version: '5.1' } : undefined;
}

/** The first of `names` that can be run in the first of `folders` that has one. */
export async function findProgram(names: string[], folders: string[]): Promise<string | undefined> {
  for (const file of folders.flatMap((folder) => names.map((name) => path.join(folder, name)))) {
    const runnable = await fs.access(file, fs.constants.X_OK).then(
      async () => !(await fs.lstat(file)).isDirectory(),
      () => false,
    );
    if (runnable) return file;
  }
  return undefined;
}

/** The folders on PATH. Relative ones are left out, or a repository could supply the program. */
export function searchPath(env: NodeJS.ProcessEnv): string[] {
  return (inAnyCase(env, 'PATH') ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

/** A path in Windows' own System32 folder. */
export function systemPath(env: NodeJS.ProcessEnv, ...parts: string[]): string {
  return path.join(inAnyCase(env, 'SystemRoot') ?? 'C:\\Windows', 'System32', ...parts);
}

/** Windows spells its variables in any case, and a copy of `process.env` no longer forgives that. */
export function spellingIn(env: NodeJS.ProcessEnv, name: string, platform = process.platform): string {
  if (name in env || platform !== 'win32') return name;
  return Object.keys(env).find((key) => key.toUpperCase() === name.toUpperCase()) ?? name;
}

const inAnyCase = (env: NodeJS.ProcessEnv, name: string) => env[spellingIn(env, name, 'win32')];

/** For the system prompt. */
export function describeShell(shell: Shell | undefined, syntax: boolean): string {
  if (!syntax) {
    return (
      'run_shell has no shell: it runs one program with plain arguments. ' +
      'Pipes, redirects, &&, variables, globs and built-ins such as cd are refused.'
    );
  }
  if (!shell) return 'No supported shell is installed, so run_shell cannot run commands.';
  if (shell.kind === 'bash') return `run_shell uses ${`bash ${shell.version}`.trim()}.`;
  if (shell.version !== '5.1') return `run_shell uses PowerShell ${shell.version}, not bash or cmd.`;
  return (
    'run_shell uses Windows PowerShell 5.1, not bash or cmd. && and || are unavailable: ' +
    'write "a; if ($?) { b }". Errors are merged already, and 2>&1 makes $? false. ' +
    'Double quotes inside an argument are lost unless written \\". curl is an alias: use curl.exe. ' +
    'Its > and Set-Content write UTF-16 or a BOM, so create files with write_file.'
  );
}
