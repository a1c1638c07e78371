// Wildcards, read generously: whatever bash, PowerShell or the program itself might match is a match.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isSecret, SECRET_GLOBS } from '../../files/secrets';
import { escapeRegExp } from '../../text/escape-regexp';

/** Past this many matches it is quicker to ask the user than to look at each. */
const MAX_MATCHES = 2000;
/** Each star multiplies the time that a match can take. */
const MAX_STARS = 3;

/** The last part of each secrets glob, with its braces expanded. */
const SECRET_NAMES = SECRET_GLOBS.flatMap((glob) => {
  const name = path.posix.basename(glob).replace(/\[(.)[^\]]*\]/, '$1');
  const [, before = name, choices = '', after = ''] = /^(.*)\{(.*)\}(.*)$/.exec(name) ?? [];
  return choices.split(',').map((choice) => before + choice + after);
});

export const isGlob = (text: string): boolean => /[*?]|\[.+\]/.test(text);

/** Whether a secrets file could match, were it there: `.e*` and `*.p?m` could, and `*.ts` could not. */
export function couldMatchSecret(glob: string, expands: boolean): boolean {
  const name = path.posix.basename(glob);
  const pattern = toRegExp(name);
  // In quotes, `error.*` is far more likely a regular expression than a way to name error.pem.
  const fillers = ['x', 'local', ...(expands ? name.split(/[.*?[]/, 1) : [])];
  return SECRET_NAMES.flatMap((secret) => fillers.map((filler) => secret.replace(/\*+/, () => filler))).some(
    (sample) => pattern.test(sample) && isSecret(path.posix.join(path.posix.dirname(glob), sample)),
  );
}

/** The paths that an absolute glob matches now, or undefined if they are too many. */
export async function expandGlob(glob: string): Promise<string[] | undefined> {
  if (!isGlob(glob)) return [glob];
  const folders = await expandGlob(path.dirname(glob));
  if (!folders) return undefined;

  const pattern = toRegExp(path.basename(glob));
  // Before bash 5.2, `.*` matches `..` too.
  const parent = path.basename(glob).startsWith('.') ? ['..'] : [];
  const matches: string[] = [];
  for (const folder of folders) {
    const names = [...(await fs.readdir(folder).catch(() => [])), ...parent];
    for (const name of names.filter((each) => pattern.test(each))) {
      if (matches.push(path.join(folder, name)) > MAX_MATCHES) return undefined;
    }
  }
  return matches;
}

function toRegExp(name: string): RegExp {
  const simple = name.replace(/\[[!^]?[^[\]!^][^[\]]*\]/g, '?').replace(/\[.*\]/, '*');
  const parts = simple.split(/\*+/).map((part) => part.split('?').map(escapeRegExp).join('[^]'));
  const kept = parts.length > MAX_STARS + 1 ? [...parts.slice(0, MAX_STARS), ...parts.slice(-1)] : parts;
  return new RegExp(`^${kept.join('.*')}$`, 'isu');
}
