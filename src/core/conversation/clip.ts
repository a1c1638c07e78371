/** The start of the text, marked where it was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** The start and the end of the text, which is where output says the most. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2) - 1;
  return `${clip(text, half)}\n…${text.slice(-half).replace(/^[\udc00-\udfff]/, '')}`;
}
