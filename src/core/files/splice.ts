import type { Encoding } from './encoding';
import { applyReplacements, type Replacement } from './replacement';

/** Enough to hold the rest of any character, and the next. */
const LOOKAHEAD_BYTES = 8;

/**
 * Makes replacements in a file's bytes. Only the new text is encoded: decoding and encoding the rest
 * would lose invalid bytes, and characters that have two codes.
 */
export function splice(
  { bytes, text, encoding }: { bytes: Buffer; text: string; encoding: Encoding },
  replacements: readonly Replacement[],
): Buffer {
  const body = bytes.subarray(encoding.bom.length);
  const pieces = [encoding.bom];
  let byte = 0;
  let character = 0;

  for (const replacement of replacements) {
    if (
      replacement.text.includes('\ufffd') &&
      text.slice(replacement.start, replacement.end).includes('\ufffd')
    ) {
      throw new Error(
        'Each \ufffd stands for bytes that cannot be decoded. Edit on one side of it at a time.',
      );
    }
    const start = byte + byteLength(body.subarray(byte), replacement.start - character, encoding);
    pieces.push(body.subarray(byte, start), encodeExactly(replacement.text, encoding));
    byte = start + byteLength(body.subarray(start), replacement.end - replacement.start, encoding);
    character = replacement.end;
  }

  const result = Buffer.concat([...pieces, body.subarray(byte)]);
  if (encoding.decode(result.subarray(encoding.bom.length)) !== applyReplacements(text, replacements)) {
    throw new Error(`The new text would merge with bytes beside it that are not valid ${encoding.name}.`);
  }
  return result;
}

function encodeExactly(text: string, encoding: Encoding): Buffer {
  const bytes = encoding.encode(text);
  if (encoding.decode(bytes) === text) return bytes;

  const lost = [...new Set(text)].filter((each) => encoding.decode(encoding.encode(each)) !== each);
  throw new Error(
    `The file's encoding, ${encoding.name}, cannot hold ${JSON.stringify(lost.slice(0, 10).join(''))}. ` +
      'Use other characters or escapes, or ask the user to save the file as UTF-8.',
  );
}

/** How many of the bytes decode to the first `characters` of their text. */
function byteLength(bytes: Buffer, characters: number, encoding: Encoding): number {
  if (encoding.name.startsWith('utf16')) return characters * 2;
  const unit = encoding.name.startsWith('utf32') ? 4 : 1;
  const decode = (from: number, to: number) => encoding.decode(bytes.subarray(from, to));

  let at = 0;
  while (characters > 0 && at < bytes.length) {
    // A byte gives at most one character, so this never goes too far. It then moves on to a place where
    // a cut changes nothing, which is between two characters.
    let end = at + Math.ceil(characters / unit) * unit;
    const ahead = () => end + LOOKAHEAD_BYTES;
    while (decode(at, end) + decode(end, ahead()) !== decode(at, ahead())) end += unit;
    characters -= decode(at, end).length;
    at = end;
  }
  return at;
}
