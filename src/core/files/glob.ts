import { escapeRegExp } from '../text/escape-regexp';

const TOKEN = /\*\*\/|\*+|\[[!^]?[^\]/]+\]|./gsu;

/** Matches a path with forward slashes against any of the globs. One with no slash matches at any depth. */
export function globToRegExp(...globs: string[]): RegExp {
  try {
    return new RegExp(globs.map((glob) => `(?:${translate(glob)})$`).join('|'), 's');
  } catch {
    throw new Error(`"${globs.join(', ')}" is not a valid glob. Check its braces and brackets.`);
  }
}

function translate(glob: string): string {
  const anywhere = !glob.includes('/') || glob.startsWith('**/');
  let depth = 0;
  const body = glob.replace(/^(\*\*\/)+/, '').replace(TOKEN, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '*') return '[^/]*';
    if (token.startsWith('*')) return '.*';
    if (token === '?') return '[^/]';
    if (token === ',' && depth > 0) return '|';
    if (token === '{' || (token === '}' && depth > 0)) {
      depth += token === '{' ? 1 : -1;
      return token === '{' ? '(?:' : ')';
    }
    // Brackets also stand for themselves, as in the route `app/[id]/page.tsx`.
    return /^\[.+\]$/su.test(token)
      ? `(?:${token.replace('[!', '[^')}|${escapeRegExp(token)})`
      : escapeRegExp(token);
  });
  return (anywhere ? '(?:^|/)' : '^') + body;
}
