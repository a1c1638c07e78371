import { isAscii, isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { guessEncoding, isGbkByChance } from './guess-encoding';

export interface Encoding {
  name: string;
  /** What comes before the text. `decode` and `encode` know nothing of it. */
  bom: Buffer;
  decode(bytes: Buffer): string;
  /** Lossy: what the encoding cannot hold becomes something else. */
  encode(text: string): Buffer;
  /** For text that comes in pieces. */
  decoder(): { write(bytes: Buffer): string; end(): string | undefined };
}

const NO_BOM = Buffer.alloc(0);
// UTF-32 comes first because its mark starts with that of UTF-16.
const BOMS = new Map([
  ['utf32le', Buffer.of(0xff, 0xfe, 0, 0)],
  ['utf32be', Buffer.of(0, 0, 0xfe, 0xff)],
  ['utf16le', Buffer.of(0xff, 0xfe)],
  ['utf16be', Buffer.of(0xfe, 0xff)],
  ['utf8', Buffer.of(0xef, 0xbb, 0xbf)],
]);

/** As much as git looks at to tell a binary file. */
const SNIFF_BYTES = 8000;

/** A whole file's text without its BOM, or undefined for a binary. `preferred` is `files.encoding`. */
export async function decodeText(bytes: Buffer, preferred = 'utf8') {
  const encoding = await detectEncoding(bytes, preferred);
  return encoding && { encoding, text: encoding.decode(bytes.subarray(encoding.bom.length)) };
}

/**
 * By BOM, then valid UTF-8, then the user's choice, then a guess. Undefined for a binary. `cut` says that
 * the bytes may end inside a character.
 */
export async function detectEncoding(
  bytes: Buffer,
  preferred: string,
  { cut = false } = {},
): Promise<Encoding | undefined> {
  for (const [name, bom] of BOMS) {
    if (bom.equals(bytes.subarray(0, bom.length))) return loadEncoding(name, bom);
  }

  const head = bytes.subarray(0, SNIFF_BYTES);
  if (head.includes(0)) return unmarkedUtf16(head);
  if (head.filter(isControl).length > Math.max(4, head.length / 20)) return undefined;

  // Plain ASCII is valid in either, and the editor will read what is added to it as the user chose.
  const legacy = preferred.startsWith('utf') ? undefined : preferred;
  const whole = cut
    ? bytes.subarray(
        0,
        bytes.findLastIndex((byte) => byte >> 6 !== 0b10),
      )
    : bytes;
  if (isAscii(bytes)) return loadEncoding(legacy ?? 'utf8');
  if (isUtf8(whole)) return loadEncoding(isGbkByChance(whole) ? (legacy ?? 'gbk') : 'utf8');
  return loadEncoding(legacy ?? (await guessEncoding(bytes)));
}

/** The encoding that the editor would give a new file. */
export function newFileEncoding(preferred: string): Promise<Encoding> {
  if (preferred === 'utf8bom') return loadEncoding('utf8', BOMS.get('utf8'));
  return loadEncoding(preferred, preferred === 'utf8' ? NO_BOM : BOMS.get(preferred));
}

export async function loadEncoding(name: string, bom: Buffer = NO_BOM): Promise<Encoding> {
  if (name === 'utf8') {
    return {
      name,
      bom,
      decode: (bytes) => bytes.toString(),
      encode: (text) => Buffer.from(text),
      decoder: () => new StringDecoder(),
    };
  }

  const { default: iconv } = await import('iconv-lite');
  const unknown = new Error(`The encoding "${name}" is not known. Check the setting files.encoding.`);
  if (!iconv.encodingExists(name)) throw unknown;
  return {
    name,
    bom,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => iconv.encode(text, name, { addBOM: false }),
    decoder: () => iconv.getDecoder(name, { stripBOM: false }),
  };
}

/** Read in the right byte order, UTF-16 has ASCII in it and no control characters. */
async function unmarkedUtf16(head: Buffer): Promise<Encoding | undefined> {
  for (const name of ['utf16le', 'utf16be']) {
    const units = Array.from({ length: head.length >> 1 }, (_, index) =>
      name === 'utf16le' ? head.readUInt16LE(index * 2) : head.readUInt16BE(index * 2),
    );
    const ascii = units.filter((unit) => unit < 0x80);
    if (ascii.length > units.length / 5 && !ascii.some(isControl)) return loadEncoding(name);
  }
  return undefined;
}

/** Tabs, line ends, form feeds and the escape that colours a log all belong in text. */
function isControl(code: number): boolean {
  return code < 0x08 || (code > 0x0d && code < 0x20 && code !== 0x1b);
}
