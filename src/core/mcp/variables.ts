// The `${…}` in a server's entry, in the dialects of VS Code, Claude Code and Cursor.
import path from 'node:path';
import type { Root } from '../files/workspace';
import { isFields } from '../text/json';
import type { Input, ServerConfig, ServerEntry } from './config';

const VARIABLE = /\$\{([^{}]+)\}/g;

/** A shorter value is a port or a switch, and hiding each "1" would spoil the log. */
const MIN_SECRET_LENGTH = 8;

/** Fills in the variables that name folders. The rest may hold secrets, so they stay for the user to see. */
export function withFolders(
  { entry, root }: ServerConfig,
  roots: readonly Root[],
  home: string,
): ServerEntry {
  const folder = root?.path ?? home;
  const values = new Map([
    ['workspaceFolder', folder],
    ['workspaceRoot', folder],
    ['CLAUDE_PROJECT_DIR', folder],
    ['workspaceFolderBasename', path.basename(folder)],
    ['userHome', home],
    ['pathSeparator', path.sep],
    ['/', path.sep],
    ...roots.map(({ name, path }) => [`workspaceFolder:${name}`, path] as const),
  ]);
  const filled = fill(entry, values);
  if ('url' in filled) return filled;

  const untilde = (text: string) => text.replace(/^~(?=$|[\\/])/, () => home);
  return {
    ...filled,
    command: untilde(filled.command),
    cwd: untilde(filled.cwd ?? folder),
    envFile: filled.envFile && untilde(filled.envFile),
  };
}

/** All that decides what runs or is contacted, one fact a line. */
export function describeLaunch(entry: ServerEntry): string {
  const pairs = (kind: string, values: object) =>
    Object.entries(values).map(([name, value]) => `${kind}: ${quote(name)}=${quote(value)}`);

  const lines =
    'url' in entry
      ? [quote(entry.url), ...pairs('header', entry.headers), ...pairs('oauth', entry.oauth)]
      : [
          [entry.command, ...entry.args].map(quote).join(' '),
          `cwd: ${quote(entry.cwd)}`,
          ...pairs('env', entry.env),
          ...(entry.envFile ? [`envFile: ${quote(entry.envFile)}`] : []),
        ];
  return lines.join('\n');
}

/** Escapes only where it must, so that a Windows path keeps its single backslashes. */
function quote(value: unknown): string {
  const word = String(value);
  if (/["\p{Cc}]/u.test(word)) return JSON.stringify(word);
  return /^\S+$/.test(word) ? word : `"${word}"`;
}

/** The inputs that an entry uses. One that is not declared is taken for a secret. */
export function inputsOf({ entry, inputs }: ServerConfig): Input[] {
  return variablesIn(entry)
    .filter((name) => name.startsWith('input:'))
    .map((name) => name.slice('input:'.length))
    .map((id) => inputs.find((input) => input.id === id) ?? { id, password: true });
}

/** Fills in inputs, by id, and the environment. `conceal` turns their values back into variables. */
export function withSecrets(entry: ServerEntry, answers: Map<string, string>, env: NodeJS.ProcessEnv) {
  const values = new Map([...answers].map(([id, answer]) => [`input:${id}`, answer]));
  const unset: string[] = [];

  for (const variable of variablesIn(entry)) {
    const [, prefix, name, fallback] = /^(env:)?(\w+)(?::-(.*))?$/s.exec(variable) ?? [];
    if (!name) continue;

    // A bare name that is not set stays as written, since it may be meant for the server's own shell.
    const value = lookUp(env, name) || (fallback ?? lookUp(env, name));
    if (value === undefined) unset.push(name);
    if (value !== undefined || prefix) values.set(variable, value ?? '');
  }

  const secrets = [...values].filter(
    ([name, value]) => value.length >= MIN_SECRET_LENGTH && !name.endsWith(value),
  );
  const conceal = (text: string) =>
    secrets.reduce((rest, [name, value]) => rest.replaceAll(value, () => `\${${name}}`), text);
  return { entry: fill(entry, values), unset, conceal };
}

/** Windows spells its variables in any case, and a copy of `process.env` no longer forgives that. */
export function spellingIn(env: NodeJS.ProcessEnv, name: string): string {
  if (process.platform !== 'win32') return name;
  return Object.keys(env).find((key) => key.toUpperCase() === name.toUpperCase()) ?? name;
}

const lookUp = (env: NodeJS.ProcessEnv, name: string) => env[spellingIn(env, name)];

function variablesIn(entry: ServerEntry): string[] {
  const names = new Set<string>();
  mapTexts(entry, (text) => {
    for (const [, name = ''] of text.matchAll(VARIABLE)) names.add(name);
    return text;
  });
  return [...names];
}

function fill(entry: ServerEntry, values: Map<string, string>): ServerEntry {
  const replace = (text: string) =>
    text.replace(VARIABLE, (whole, name: string) => values.get(name) ?? whole);
  return mapTexts(entry, replace) as ServerEntry;
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}
