import { diffArrays } from 'diff';
import type { Lines } from '../conversation/file-change';
import { utf16Decoder } from '../text/utf16';

/** Beyond this a file is generated, and nobody reads its counts. */
const MAX_COUNTED_BYTES = 2 * 1024 * 1024;

/** A diff costs the square of this. */
const MAX_DIFFERENCES = 500;

/** Lines added and removed, or nothing where a side is binary or very large. */
export function countChangedLines(before: Buffer, after: Buffer): Lines | undefined {
  const [old, now] = [linesOf(before), linesOf(after)];
  if (!old || !now) return undefined;

  // Lines found on one side only need no diff, which keeps a rewritten file cheap.
  const [inOld, inNow] = [new Set(old), new Set(now)];
  const [oldShared, nowShared] = [
    old.filter((line) => inNow.has(line)),
    now.filter((line) => inOld.has(line)),
  ];
  const parts = diffArrays(oldShared, nowShared, { maxEditLength: MAX_DIFFERENCES });
  if (!parts) return undefined;

  const kept = parts.reduce((sum, part) => (part.added || part.removed ? sum : sum + part.count), 0);
  return { added: now.length - kept, removed: old.length - kept };
}

/** Only UTF-16 needs decoding: in every other encoding a line ends with the same byte. */
function linesOf(bytes: Buffer): string[] | undefined {
  if (bytes.length > MAX_COUNTED_BYTES) return undefined;
  const text = utf16Decoder(bytes)?.decode(bytes) ?? bytes.toString('latin1');
  return text.includes('\0') ? undefined : (text.match(/[^\n]*\n|[^\n]+/g) ?? []);
}
