export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'note';
  /** In the new file, or in the old one for a removed line. */
  number?: number;
  text: string;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** Reads unified hunks. The gap between two hunks is a note with no text. */
export function readHunks(hunks: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [before, after] = [1, 1];

  for (const line of hunks.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const header = HUNK_HEADER.exec(line);
    const text = line.slice(1);

    if (header) {
      [before, after] = [Number(header[1]), Number(header[2])];
      if (lines.length) lines.push({ kind: 'note', text: '' });
    } else if (line.startsWith('+')) {
      lines.push({ kind: 'added', number: after++, text });
    } else if (line.startsWith('-')) {
      lines.push({ kind: 'removed', number: before++, text });
    } else if (line.startsWith(' ')) {
      lines.push({ kind: 'context', number: after++, text });
      before++;
    } else {
      lines.push({ kind: 'note', text: line.replace(/^\\ /, '') });
    }
  }
  return lines;
}
