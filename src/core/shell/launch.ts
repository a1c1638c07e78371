import path from 'node:path';
import { findProgram, searchPath, type Shell, systemPath } from './find-shell';

/** How to spawn a command. */
export interface Launch {
  file: string;
  args: string[];
  options: { cwd: string; env: NodeJS.ProcessEnv; windowsVerbatimArguments?: boolean };
  /** A shell reads its command from here: input needs no quoting, and has no limit on its length. */
  input: string;
}

/**
 * Runs its arguments with one pipe for output and errors, which keeps them in order. Node's own pipes are
 * sockets, on which `>/dev/stderr` fails. `cat` outlasts SIGTERM, to pass on a stopped command's last words.
 */
const MERGE_OUTPUT = `exec > >(trap '' TERM; exec cat) 2>&1; exec "$@"`;

/** The variable is gone, and the input closed, before the command starts. */
const BASH_PRELUDE = `IFS= read -rd '' bread_command; exec </dev/null; eval "unset bread_command; $bread_command"`;

/** It passes through cmd, so it is one line with no double quote and no percent sign. */
const POWERSHELL_PRELUDE = [
  "$ProgressPreference = 'SilentlyContinue'",
  '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  'Set-Location -LiteralPath $env:BREAD_FOLDER -ErrorAction Stop',
  '[Environment]::CurrentDirectory = $env:BREAD_FOLDER',
  '$breadText = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()',
  // Parsed alone first, so that the line added below can never complete an unfinished command.
  'try { $null = [ScriptBlock]::Create($breadText) }' +
    ' catch { [Console]::WriteLine($_.Exception.InnerException.Message); exit 1 }',
  '$breadOk = $true',
  ". ([ScriptBlock]::Create($breadText + [Environment]::NewLine * 2 + '$breadOk = $?')) | Out-Default",
  'if ($breadOk) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }',
].join('; ');

// Windows' default policy refuses every script, and `npm` is one.
const POWERSHELL_ARGS = ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'RemoteSigned', '-Command'];

export function shellLaunch(
  shell: Shell,
  command: string,
  { cwd, env, platform }: { cwd: string; env: NodeJS.ProcessEnv; platform: NodeJS.Platform },
): Launch {
  // Without --norc, bash takes a socket on its input for a remote login, and reads .bashrc.
  const merged = (bash: string, ...argv: string[]) => ({
    file: bash,
    args: ['--norc', '-c', MERGE_OUTPUT, 'bash', ...argv],
    input: command,
  });
  if (shell.kind === 'bash') {
    return { ...merged(shell.path, shell.path, '--norc', '-c', BASH_PRELUDE, 'bash'), options: { cwd, env } };
  }

  const args = [...POWERSHELL_ARGS, POWERSHELL_PRELUDE];
  const withFolder = { ...env, BREAD_FOLDER: cwd };
  return platform === 'win32'
    ? { ...throughCmd(withFolder, shell.path, args), input: command }
    : { ...merged('bash', shell.path, ...args), options: { cwd, env: withFolder } };
}

/** Runs a program with its errors merged into its output. `args` are ours, never a user's or the model's. */
export function throughCmd(env: NodeJS.ProcessEnv, program: string, args: string[]): Omit<Launch, 'input'> {
  const line = [program, ...args].map((word) => `"${word}"`).join(' ');
  return {
    file: systemPath(env, 'cmd.exe'),
    args: ['/d', '/v:off', '/s', '/c', `"${line} 2>&1"`],
    // cmd cannot start in a network folder, so the program changes folder by itself.
    options: { cwd: systemPath(env), env, windowsVerbatimArguments: true },
  };
}

/** One program, with no shell. */
export async function programLaunch(
  [program = '', ...args]: string[],
  { cwd, env, platform }: { cwd: string; env: NodeJS.ProcessEnv; platform: NodeJS.Platform },
): Promise<Launch> {
  const name = path.basename(program);
  const folders = name === program ? searchPath(env) : [path.resolve(cwd, path.dirname(program))];
  const windows = platform === 'win32';
  const file = await findProgram(windows ? [`${name.replace(/\.exe$/i, '')}.exe`] : [name], folders);
  if (file) return { file, args, options: { cwd, env }, input: '' };

  const needShell = windows ? 'Built-ins, cmdlets and .cmd scripts such as npm' : 'Built-ins such as cd';
  throw new Error(
    `No program "${program}" was found. ${needShell} need a shell, and the user has turned it off.`,
  );
}
