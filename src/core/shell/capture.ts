import { isUtf8 } from 'node:buffer';

/** Output with its middle left out, where it was too long. `end` is empty unless bytes were `omitted`. */
export interface Captured {
  start: Buffer;
  omitted: number;
  end: Buffer;
}

/** A character or an escape sequence that is still unfinished after this many bytes never will be. */
const MAX_HELD_BYTES = 1024;

/** Keeps the first and the last `half` bytes of a stream, in a buffer that grows no further. */
export class Capture {
  /** The start, and after it the end as a ring. */
  private bytes = Buffer.alloc(0);
  private length = 0;

  constructor(private readonly half: number) {}

  /** `chunk` holds one byte in each character. */
  add(chunk: string): void {
    const capacity = 2 * this.half;
    const needed = Math.min(this.length + chunk.length, capacity);
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.bytes], Math.min(2 * needed, capacity));

    for (let done = 0; done < chunk.length;) {
      const written = this.bytes.write(chunk.slice(done), this.position, 'latin1');
      done += written;
      this.length += written;
    }
  }

  /** Removes what has come so far. While `more` may follow, an unfinished character stays for next time. */
  take(more: boolean): Captured {
    const { bytes, half, length, position } = this;
    const omitted = Math.max(length - 2 * half, 0);
    const last = omitted
      ? Buffer.concat([bytes.subarray(position), bytes.subarray(half, position)])
      : bytes.subarray(0, length);
    const settled = last.subarray(0, more ? settledLength(last) : last.length);

    this.bytes = Buffer.alloc(0);
    this.length = 0;
    this.add(last.toString('latin1', settled.length));
    return omitted
      ? { start: bytes.subarray(0, half), omitted, end: settled }
      : { start: settled, omitted, end: Buffer.alloc(0) };
  }

  private get position(): number {
    return this.length < this.half ? this.length : this.half + (this.length % this.half);
  }
}

/** How many of these bytes read the same whatever follows them. */
function settledLength(bytes: Buffer): number {
  const lineStart = bytes.lastIndexOf('\n') + 1;
  const line = bytes.subarray(lineStart);
  if (isUtf8(line)) {
    const recent = line.subarray(-MAX_HELD_BYTES).toString('latin1');
    // eslint-disable-next-line no-control-regex
    return bytes.length - (/\x1b(\[[0-?]*[ -/]*|\][^\x07\x1b]*\x1b?|[ -/]*)$/.exec(recent)?.[0].length ?? 0);
  }
  // Only the whole line tells a legacy encoding from UTF-8.
  if (line.length <= MAX_HELD_BYTES) return lineStart;
  return bytes.length - ([1, 2, 3].find((cut) => isUtf8(line.subarray(0, -cut))) ?? 0);
}
