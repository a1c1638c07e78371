/** Puts `text` in place of the characters from `start` up to `end`. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** One replacement for all that lies between the common start and the common end of two texts. */
export function narrowest(start: number, before: string, after: string): Replacement {
  const shorter = Math.min(before.length, after.length);
  let prefix = 0;
  while (prefix < shorter && before[prefix] === after[prefix]) prefix++;
  if (splitsCharacter(before, prefix)) prefix--;

  let suffix = 0;
  while (suffix < shorter - prefix && before.at(-1 - suffix) === after.at(-1 - suffix)) suffix++;
  if (suffix > 0 && splitsCharacter(before, before.length - suffix)) suffix--;

  const text = after.slice(prefix, after.length - suffix);
  return { start: start + prefix, end: start + before.length - suffix, text };
}

export function applyReplacements(text: string, replacements: readonly Replacement[]): string {
  let result = '';
  let kept = 0;
  for (const replacement of replacements) {
    result += text.slice(kept, replacement.start) + replacement.text;
    kept = replacement.end;
  }
  return result + text.slice(kept);
}

function splitsCharacter(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}
