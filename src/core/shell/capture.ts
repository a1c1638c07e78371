// A command's output, from its bytes to text: bounded in size, and never cut inside a character.
import { isUtf8 } from 'node:buffer';
import { type EncodingSettings, guessEncoding } from '../files/encoding';
import { utf16Decoder } from '../text/utf16';

/** Output with its middle left out, where it was too long. `end` is empty unless bytes were `omitted`. */
interface Captured {
  start: Buffer;
  omitted: number;
  end: Buffer;
}

/** A character or an escape sequence that is still unfinished after this many bytes never will be. */
const MAX_HELD_BYTES = 1024;
/** Enough to guess an encoding by. */
const SAMPLE_BYTES = 4096;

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

  /** What has come so far. While `more` may follow, an unfinished character is left out. */
  peek(more: boolean): Captured & { held: Buffer } {
    const { bytes, half, length, position } = this;
    const cut = length > 2 * half;
    const last = cut
      ? Buffer.concat([bytes.subarray(position), bytes.subarray(half, position)])
      : bytes.subarray(0, length);
    const settled = last.subarray(0, more ? settledLength(last) : last.length);
    const held = last.subarray(settled.length);
    if (!cut) return { start: settled, omitted: 0, end: Buffer.alloc(0), held };

    const first = bytes.subarray(0, half);
    const start = first.subarray(0, settledLength(first));
    const end = settled.subarray(firstWhole(settled));
    return { start, omitted: length - start.length - end.length - held.length, end, held };
  }

  /** The same, and what it gives is removed. */
  take(more: boolean): Captured {
    const { held, ...taken } = this.peek(more);
    this.bytes = Buffer.alloc(0);
    this.length = 0;
    this.add(held.toString('latin1'));
    return taken;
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
  const unfinished = [1, 2, 3].find((cut) => isUtf8(line.subarray(0, -cut)));
  return bytes.length - (unfinished ?? 0);
}

/** Where the first whole line starts, or in a long line the first whole character. */
function firstWhole(bytes: Buffer): number {
  const lineEnd = bytes.subarray(0, Math.min(MAX_HELD_BYTES, bytes.length - 1)).indexOf('\n');
  return lineEnd >= 0
    ? lineEnd + 1
    : Math.max(
        bytes.subarray(0, 4).findIndex((byte) => byte >> 6 !== 0b10),
        0,
      );
}

export interface OutputEncodings {
  /** That of programs which ignore UTF-8, if the system has one. */
  system: string | undefined;
  files: EncodingSettings;
}

/** From a line's first byte beyond ASCII to its end. */
const NON_ASCII = /[\x80-\xff][^\n]*/g;

/**
 * Reads each line as UTF-8 where it is valid, since one command can run programs of both kinds. Any other is in
 * the system's encoding. On a UTF-8 system it mostly comes from a file, through `cat` or `git diff`, and its
 * encoding is guessed like a file's.
 */
export class OutputDecoder {
  private sample = '';
  private guess: Promise<string> | undefined;
  private utf16: ReturnType<typeof utf16Decoder>;

  constructor(private readonly encodings: OutputEncodings) {}

  /** Never rejects: what cannot be read becomes U+FFFD. */
  async read({ start, omitted, end }: Captured): Promise<string> {
    const text = await this.decode(start);
    return omitted ? `${text}\n[… ${omitted} bytes left out …]\n${await this.decode(end)}` : text;
  }

  private async decode(bytes: Buffer): Promise<string> {
    this.utf16 ??= utf16Decoder(bytes);
    if (this.utf16) return this.utf16.decode(bytes, { stream: true });
    if (isUtf8(bytes)) return bytes.toString();

    const latin = bytes.toString('latin1');
    const [{ default: iconv }, legacy] = await Promise.all([
      import('iconv-lite'),
      this.encodings.system ?? this.guessFrom(latin),
    ]);
    const encoding = iconv.encodingExists(legacy) ? legacy : 'utf8';
    return latin.replace(NON_ASCII, (line) => {
      const part = Buffer.from(line, 'latin1');
      return isUtf8(part) ? part.toString() : iconv.decode(part, encoding);
    });
  }

  private guessFrom(latin: string): Promise<string> {
    const { files } = this.encodings;
    if (!files.preferred.startsWith('utf')) return Promise.resolve(files.preferred);
    if (this.guess && this.sample.length >= SAMPLE_BYTES) return this.guess;

    const legacyLines = latin.split('\n').filter((line) => !isUtf8(Buffer.from(line, 'latin1')));
    this.sample += `${legacyLines.join('\n')}\n`;
    return (this.guess = guessEncoding(Buffer.from(this.sample, 'latin1'), files));
  }
}
