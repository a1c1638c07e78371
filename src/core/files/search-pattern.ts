import { loadEncoding } from './encoding';

/** An escape, a class, a run of anything, or one character outside ASCII. */
const TOKEN = /\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\.[*+]|[^\0-\x7f]/gsu;

/**
 * Makes a ripgrep pattern match text in legacy encodings too, by giving each character's bytes in them as
 * alternatives. A search for each encoding would read every file again.
 */
export async function widenPattern(pattern: string, encodingNames: readonly string[]): Promise<string> {
  const foreign = /[^\0-\x7f]/.test(pattern);
  const encodings = foreign
    ? await Promise.all([...new Set(encodingNames)].map((name) => loadEncoding(name)))
    : [];

  return pattern.replace(TOKEN, (token) => {
    if (token.startsWith('.')) return `(?-u:.)${token.slice(1)}`;
    if (/^[\\[]/.test(token)) return token;

    const spellings = encodings
      .filter((encoding) => encoding.decode(encoding.encode(token)) === token)
      .map((encoding) => `(?-ui:${encoding.encode(token).toString('hex').replace(/../g, '\\x$&')})`);
    return `(?:${[token, ...spellings].join('|')})`;
  });
}
