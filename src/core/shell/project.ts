// The tools that a project brings: its virtual environment and its package manager.
import fs from 'node:fs';
import path from 'node:path';
import type { Workspace } from '../files/workspace';
import { spellingIn } from './find-shell';
import { isReader } from './judge/needs';

const ENVIRONMENTS = ['.venv', 'venv', 'env', '.env'];
const PROGRAMS = process.platform === 'win32' ? 'Scripts' : 'bin';

/** Programs that run none of the project's code, so that approving one does not trust the project. */
const SYSTEM_PROGRAM = /^(?:curl|wget|ssh|scp|sudo|gh|docker|cp|mv|mkdir|chmod|sed|awk|find|tar|sh|bash)$/;

/** Of each language's, the first that is found counts. */
const LOCK_FILES: Record<string, string>[] = [
  {
    'pnpm-lock.yaml': 'pnpm',
    'yarn.lock': 'yarn',
    'bun.lock': 'bun',
    'bun.lockb': 'bun',
    'package-lock.json': 'npm',
  },
  {
    'uv.lock': 'uv',
    'poetry.lock': 'poetry',
    'pdm.lock': 'pdm',
    'Pipfile.lock': 'pipenv',
    'pixi.lock': 'pixi',
  },
];

/** The nearest to `folder`, at or above it in the workspace. */
function virtualEnvironmentOf(folder: string, workspace: Workspace): string | undefined {
  if (!workspace.rootOf(folder)) return undefined;
  const found = ENVIRONMENTS.map((name) => path.join(folder, name)).find(isUsable);
  const above = path.dirname(folder);
  return found ?? (above === folder ? undefined : virtualEnvironmentOf(above, workspace));
}

/** Its programs go first on PATH, and the agent can write there. So none may pass for `git` or `curl`. */
function isUsable(environment: string): boolean {
  const programs = path.join(environment, PROGRAMS);
  const isImpostor = (file: string) => {
    const name = path.parse(file).name.toLowerCase();
    return isReader(name) || SYSTEM_PROGRAM.test(name);
  };
  return (
    [path.join(environment, 'pyvenv.cfg'), programs].every((each) => fs.existsSync(each)) &&
    !fs.readdirSync(programs).some(isImpostor)
  );
}

/** Does what the environment's `activate` script would, without running it. */
export function withVirtualEnvironment(
  env: NodeJS.ProcessEnv,
  folder: string,
  workspace: Workspace,
): NodeJS.ProcessEnv {
  const environment = virtualEnvironmentOf(folder, workspace);
  if (!environment) return env;

  const name = spellingIn(env, 'PATH');
  const searched = [path.join(environment, PROGRAMS), env[name]].filter(Boolean).join(path.delimiter);
  return { ...env, [name]: searched, VIRTUAL_ENV: environment, PYTHONHOME: undefined };
}

/** For the model. Empty where there is nothing to say. */
export function describeToolchain(workspace: Workspace): string {
  const sentences = workspace.roots.flatMap(({ name, path: root }, _, roots) => {
    const environment = virtualEnvironmentOf(root, workspace);
    const managers = LOCK_FILES.flatMap(
      (files) => Object.entries(files).find(([file]) => fs.existsSync(path.join(root, file)))?.[1] ?? [],
    );
    return [
      ...(environment
        ? [`Commands run with the virtual environment ${workspace.label(environment)} active.`]
        : []),
      ...(managers.length > 0
        ? [`${roots.length > 1 ? name : 'The project'} uses ${managers.join(' and ')}.`]
        : []),
    ];
  });
  return sentences.join(' ');
}
