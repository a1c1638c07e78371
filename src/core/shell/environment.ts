// The variables that a command gets.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import os from 'node:os';
import { systemPath } from './find-shell';
import type { ProcessTrees } from './process-trees';

/** Time for a heavy rc file (nvm, conda, oh-my-zsh). One that takes longer is waiting for something. */
const RC_TIMEOUT_MS = 5000;
/** Far above any real environment. An rc file that prints without end must not fill memory. */
const MAX_RC_OUTPUT = 4_000_000;

const CODE_PAGE_KEY = 'HKLM\\SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage';
/** `reg` answers in tens of milliseconds, unless a policy or a virus scanner holds it. */
const REGISTRY_TIMEOUT_MS = 3000;

/** The editor's own plumbing, and whatever would make bash do more than the approved text says. */
const DROPPED = /^(ELECTRON_.*|VSCODE_.*|BASH_FUNC_.*|BASH_ENV|BASHOPTS|SHELLOPTS|CDPATH|PWD|OLDPWD)$/;

/** Nobody is there to press a key, and output is read as it comes. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  // Git then keeps the message it proposed, so a merge or `rebase --continue` goes through.
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
};

/** What a command gets. `hidden` names the variables that hold API keys. */
export function commandEnvironment(env: NodeJS.ProcessEnv, hidden: readonly string[]): NodeJS.ProcessEnv {
  // Git would spell 报告.md in octal.
  return withGitSetting({ ...withoutPrivate(env, hidden), ...UNATTENDED }, 'core.quotepath=false');
}

/** As if each git were given `-c setting`. */
export function withGitSetting(env: NodeJS.ProcessEnv, setting: string): NodeJS.ProcessEnv {
  return { ...env, GIT_CONFIG_PARAMETERS: `'${setting}' ${env.GIT_CONFIG_PARAMETERS ?? ''}`.trim() };
}

export function withoutPrivate(env: NodeJS.ProcessEnv, hidden: readonly string[]): NodeJS.ProcessEnv {
  const keys = new Set(hidden.map((name) => name.toUpperCase()));
  const kept = Object.entries(env).filter(([name]) => !keys.has(name.toUpperCase()) && !DROPPED.test(name));
  return Object.fromEntries(kept);
}

/**
 * The environment of the user's own terminal, with the PATH that their rc files build. Gives `env` back
 * when their shell fails or hangs.
 */
export function userEnvironment(env: NodeJS.ProcessEnv, trees: ProcessTrees): Promise<NodeJS.ProcessEnv> {
  if (!env.SHELL || process.platform === 'win32') return Promise.resolve(env);

  // Node prints the environment, because this one line then means the same in bash, zsh and fish.
  const fence = randomUUID();
  const print = `"$BREAD_NODE" -p '"${fence}" + JSON.stringify(process.env) + "${fence}"'`;
  // As in VS Code's terminal, it is a login shell only on macOS.
  const flags = process.platform === 'darwin' ? ['-i', '-l', '-c'] : ['-i', '-c'];
  const child = spawn(env.SHELL, [...flags, print], {
    cwd: env.HOME ?? os.homedir(),
    // By VSCODE_RESOLVING_ENVIRONMENT, rc files know to skip what needs a person, such as starting tmux.
    env: {
      ...env,
      BREAD_NODE: process.execPath,
      ELECTRON_RUN_AS_NODE: '1',
      VSCODE_RESOLVING_ENVIRONMENT: '1',
    },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  const tree = trees.follow(child);

  return new Promise((resolve) => {
    let output = '';
    const finish = (found?: NodeJS.ProcessEnv) => {
      clearTimeout(timer);
      child.stdout.destroy();
      resolve(found ?? env);
    };
    const giveUp = () => {
      void tree.end();
      finish();
    };
    const timer = setTimeout(giveUp, RC_TIMEOUT_MS);

    child.on('error', () => finish());
    child.on('close', () => finish());
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text;
      const [, json, rest] = output.split(fence);
      if (json && rest !== undefined) finish(parseEnvironment(json));
      else if (output.length > MAX_RC_OUTPUT) giveUp();
    });
  });
}

function parseEnvironment(json: string): NodeJS.ProcessEnv | undefined {
  try {
    return { ...(JSON.parse(json) as NodeJS.ProcessEnv), BREAD_NODE: undefined };
  } catch {
    // A program that the rc file left running wrote into the middle of it.
    return undefined;
  }
}

/** The encoding in which programs that ignore UTF-8 write on this machine, such as `cp936`, if there is one. */
export async function systemEncoding(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (process.platform !== 'win32') {
    const locale = [env.LC_ALL, env.LC_CTYPE, env.LANG].find(Boolean);
    return /\.(?!utf-?8)([\w-]+)/i.exec(locale ?? '')?.[1];
  }

  const answer = await new Promise<string>((resolve) => {
    const options = { env, timeout: REGISTRY_TIMEOUT_MS, windowsHide: true };
    execFile(systemPath(env, 'reg.exe'), ['query', CODE_PAGE_KEY, '/v', 'ACP'], options, (_, output) =>
      resolve(output),
    );
  });
  const page = /REG_SZ\s+(\d+)/.exec(answer)?.[1];
  return page && page !== '65001' ? `cp${page}` : undefined;
}
