import { t } from '@vscode/l10n';

export function formatElapsed(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 60) return t('{0} s', seconds);
  return t('{0} min {1} s', Math.floor(seconds / 60), seconds % 60);
}

export function splitPath(path: string): { folder: string; name: string } {
  const [, folder = '', name = path] = /^(.*)[/\\]([^/\\]+)[/\\]?$/s.exec(path) ?? [];
  return { folder, name };
}

/** Controls, direction marks, zero-width characters and spaces that only look like a space. */
const INVISIBLE = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Splits text so that the odd parts are the codes of invisible characters, such as `U+202E`. */
export function revealInvisible(text: string): string[] {
  const code = (character: string) => (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return text.split(INVISIBLE).map((part, index) => (index % 2 ? `U+${code(part).padStart(4, '0')}` : part));
}
