/** What the editor takes for the end of a line. */
export const LINE_END = /\r\n?|\n/g;

export function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** A final line end closes the last line and starts no other. */
export function countLines(text: string): number {
  return text === '' ? 0 : lineAt(text, text.length) - (/[\r\n]/.test(text.slice(-1)) ? 1 : 0);
}

/** The number, from 1, of the line that holds an offset. */
export function lineAt(text: string, offset: number): number {
  return (text.slice(0, offset).match(LINE_END)?.length ?? 0) + 1;
}

/** The first lines that fit a number of characters together. */
export function linesThatFit(lines: readonly string[], characters: number): string[] {
  let used = 0;
  const over = lines.findIndex((line) => (used += line.length + 1) > characters);
  return lines.slice(0, over < 0 ? lines.length : over);
}
