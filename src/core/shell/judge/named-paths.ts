// Which words of a command could name a secrets file, or a path outside the workspace. Nobody knows what
// an unknown program takes for a path, so every word is tried as one, and so are its parts.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { realPath } from '../../files/links';
import { isSecret } from '../../files/secrets';
import type { Workspace } from '../../files/workspace';
import { isStream } from './effects';
import { couldMatchSecret, expandGlob, isGlob } from './globs';
import { CHANGES_FOLDER, programName } from './programs';
import type { Reading } from './reading';
import type { Command, Dialect } from './scanner';

/** `doubtful` is enough to keep a rule from applying, but not to tell the user that a path is outside. */
export type Reach = 'inside' | 'doubtful' | 'outside';

const HOME = /^(?:~|\$\{?(?:HOME|env:HOME|env:USERPROFILE)\}?|%USERPROFILE%)(?=\/|$)/i;
const OTHER_PLACE = /^(?:~[a-z_+-]|\$\{?(?:TMPDIR|env:(?:TE?MP|(?:LOCAL)?APPDATA|windir|SystemRoot))\b)/i;
const PROVIDER = /^(?:[a-z]|env|hklm|hkcu|cert|variable|function|alias|wsman|temp|registry):/i;
/** Their patterns often start with a slash. */
const TAKES_PATTERNS = /^(?:sed|g?awk|[ef]?grep|rg|tr|cut|perl|select-string)$/;
/** Linux's PATH_MAX. */
const MAX_PATH_CHARS = 4096;
/** Each `cd` may fail or be skipped, which doubles the folders that a later path could start from. */
const MAX_FOLDERS = 8;
/** Each costs a look at the disk. A command with more is simply asked about. */
const MAX_CANDIDATES = 1000;

export async function reachOf(
  reading: Reading,
  dialect: Dialect,
  cwd: string | undefined,
  workspace: Workspace,
): Promise<Reach> {
  let folders = [cwd];
  let doubtful = false;
  let tried = 0;
  if (cwd !== undefined && !workspace.rootOf(cwd)) return 'outside';

  for (const command of reading.commands) {
    const name = programName(command.words[0]?.text ?? '', dialect);
    for (const candidate of candidatesOf(command, name, dialect)) {
      if (++tried > MAX_CANDIDATES) return 'doubtful';
      if (candidate.text.length > MAX_PATH_CHARS) {
        doubtful = true;
        continue;
      }
      for (const folder of folders) {
        const reach = await reachFrom(folder, candidate, workspace, reading.plain && !doubtful);
        if (reach === 'outside' && folder === folders.at(-1) && isBelievable(candidate)) return 'outside';
        doubtful ||= reach !== 'inside';
      }
    }

    if (folders.length > MAX_FOLDERS) return 'doubtful';
    if (name === 'popd' || name === 'pop-location') doubtful = true;
    if (!CHANGES_FOLDER.test(name)) continue;
    const target = command.words.slice(1).findLast((word) => !/^-./.test(word.text))?.text;
    if (target === undefined) return 'outside';
    if (/^[-+]/.test(target) || isGlob(target)) doubtful = true;
    const entered = folders.map(
      (folder) => folder && realPath(path.resolve(folder, slashed(target, dialect))),
    );
    folders = [...new Set([...folders, ...entered].reverse())].reverse();
  }
  return doubtful ? 'doubtful' : 'inside';
}

interface Candidate {
  text: string;
  /** Quite likely no path at all: a part of a word, a pattern, a switch such as `/s`. */
  unsure: boolean;
  /** The shell or a cmdlet expands its wildcards. */
  expands: boolean;
  /** On another drive, or in one of PowerShell's stores such as `env:`. */
  foreign: boolean;
}

function candidatesOf({ words, redirects, runs }: Command, name: string, dialect: Dialect): Candidate[] {
  const named = [...words.slice(runs ? 1 : 0), ...redirects.map(({ target }) => target)];
  return named.flatMap((word, index) => {
    const whole = slashed(word.text, dialect);
    if (isStream(whole) || /^https?:\/\/(?!.*\.\.)/i.test(whole)) return [];

    // As in --file=../x, -Path:../x, HEAD:.env, @.env, a,b and -rf../x.
    const value = whole.replace(/^-[\w-]+[=:]|^\w+=/, '');
    const parts = value.split(path.isAbsolute(value) ? /[=:,@]+/ : /[=:,@\s]+/);
    const letters = /^-(?!\w{3,}:)([a-zA-Z]{1,8})/.exec(whole)?.[1] ?? '';
    const attached = Array.from(letters, (_, index) => whole.slice(index + 2));
    const windows = dialect === 'powershell' || process.platform === 'win32';
    const pattern = TAKES_PATTERNS.test(name) && index < words.length - 1;

    return [...new Set([whole, value, ...value.split(','), ...parts, ...attached])]
      .filter(Boolean)
      .map((text) => ({
        text,
        unsure: pattern || (text !== whole && text !== value) || (windows && /^\/[^/]*$/.test(text)),
        expands: word.expands || dialect === 'powershell',
        foreign: windows && PROVIDER.test(text),
      }));
  });
}

/** Globs are looked into only when `thorough`, as it costs time and can only matter to a rule. */
async function reachFrom(
  folder: string | undefined,
  { text, expands, foreign }: Candidate,
  workspace: Workspace,
  thorough: boolean,
): Promise<Reach> {
  const onWindowsDrive = process.platform === 'win32' && path.isAbsolute(text);
  if (OTHER_PLACE.test(text) || (foreign && !onWindowsDrive)) return 'outside';

  const spelled = text.replace(HOME, () => os.homedir());
  const file = folder === undefined ? path.normalize(spelled) : path.resolve(folder, spelled);
  if (file === folder && !text.includes('..')) return 'inside';
  const below = folder !== undefined && file.startsWith(folder + path.sep);
  // This comes before any look at the disk, which for a network share would already be a connection.
  if (path.isAbsolute(file) ? !below && !workspace.rootOf(file) : /^\.\.(?:[\\/]|$)/.test(file))
    return 'outside';

  const files = [file];
  // After a link, `..` leads to the parent of the link's target.
  let doubtful = /(?:^|\/)(?!\.\.?\/)[^/]+\/(?:\.?\/)*\.\.(?:\/|$)/.test(text);
  if (thorough && isGlob(text)) {
    doubtful ||= couldMatchSecret(text, expands);
    const matches = folder === undefined || doubtful ? [] : await expandGlob(file);
    doubtful ||= !matches;
    files.push(...(matches ?? []));
  }

  for (const each of files) {
    doubtful ||= isSecret(each);
    if (folder === undefined || !startsToExist(folder, each)) continue;
    const target = await workspace.resolve(each).catch(() => undefined);
    if (target?.outside) return 'outside';
    doubtful ||= target?.secret ?? true;
  }
  return doubtful ? 'doubtful' : 'inside';
}

/** Most words are no file. One quick look at the first name spares resolving them. */
function startsToExist(folder: string, file: string): boolean {
  const [first = ''] = path.relative(folder, file).split(path.sep, 1);
  try {
    return fs.lstatSync(path.resolve(folder, first), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** `/api/users` in a pattern is not worth a warning, but `/etc/passwd` is. */
function isBelievable({ text, unsure }: Candidate): boolean {
  if (!unsure || !text.startsWith('/')) return true;
  const top = /^\/[^/]+/.exec(text)?.[0];
  return top !== undefined && fs.existsSync(top);
}

function slashed(text: string, dialect: Dialect): string {
  return dialect === 'powershell' || process.platform === 'win32' ? text.replaceAll('\\', '/') : text;
}
