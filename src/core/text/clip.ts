/** The start of a text, never ending in half a character. */
export function head(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}

/** The start of a text, marked where it was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

/** The start and the end of a text, which is where output says the most. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2) - 1;
  return `${clip(text, half)}\n…${text.slice(-half).replace(/^[\udc00-\udfff]/, '')}`;
}
