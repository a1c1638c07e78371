import { isAscii } from 'node:buffer';
import fs, { type Stats } from 'node:fs';
import { t } from '@vscode/l10n';
import type { Target } from '../agent/action';
import type { Editor } from './editor';
import { decodeText, detectEncoding, type Encoding } from './encoding';
import { explainOpening } from './file-errors';

/** Up to this size a file is loaded whole. A larger one is read in pieces, and cannot be edited. */
export const MAX_TEXT_MB = 16;
const PIECE_BYTES = 1024 * 1024;

export type LoadedFile =
  | { kind: 'unsaved'; text: string }
  | { kind: 'saved'; text: string; bytes: Buffer; encoding: Encoding; readOnly: boolean };

export type TextFile = LoadedFile | { kind: 'huge'; stats: Stats };

/** A file as the user would see it: from the editor if it has unsaved changes. Throws for what is not text. */
export async function loadText(target: Target, editor: Editor): Promise<TextFile> {
  const unsaved = editor.unsavedText(target.path);
  if (unsaved !== undefined) return { kind: 'unsaved', text: unsaved };

  // Queued, each call would spend longer waiting for its turn than a source file takes to read.
  const stats = explained(target, () => fs.statSync(target.path));
  if (stats.isDirectory())
    throw new Error(`${target.label} is a folder. Name a file in it, or use list_dir.`);
  if (!stats.isFile()) throw new Error(`${target.label} is a device or a pipe, not a file.`);
  if (stats.size > MAX_TEXT_MB * 1024 * 1024) return { kind: 'huge', stats };

  const bytes = explained(target, () => fs.readFileSync(target.path));
  const decoded = await decodeText(bytes, editor.encodings(target.path));
  if (!decoded) throw binary(target);
  return { kind: 'saved', ...decoded, bytes, readOnly: (stats.mode & 0o222) === 0 };
}

/** A file that configures something, decoded as read_file would. Throws the cause, in the user's language. */
export async function readSmallText(file: string, editor?: Editor): Promise<string> {
  const stats = await fs.promises.stat(file);
  const small = stats.isFile() && stats.size <= PIECE_BYTES;
  const decoded = small && (await decodeText(await fs.promises.readFile(file), editor?.encodings(file)));
  if (!decoded) throw new Error(t('It is not a text file of at most 1 MB.'));
  return decoded.text;
}

/** The text of a file of any size, a piece at a time. */
export async function* streamText(target: Target, editor: Editor, signal: AbortSignal) {
  let decoder: ReturnType<Encoding['decoder']> | undefined;
  let first = true;

  for await (const bytes of fs.createReadStream(target.path, {
    highWaterMark: PIECE_BYTES,
  }) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    if (decoder) {
      yield decoder.write(bytes);
    } else if (isAscii(bytes) && !(first && bytes.includes(0))) {
      // The first piece that is more than ASCII decides the encoding.
      yield bytes.toString('latin1');
    } else {
      // The piece may end inside a character.
      const whole = bytes.subarray(0, bytes.findLastIndex((byte) => byte < 0x80) + 1 || undefined);
      const encoding = await detectEncoding(whole, editor.encodings(target.path));
      if (!encoding) throw binary(target);
      decoder = encoding.decoder();
      yield decoder.write(bytes.subarray(encoding.bom.length));
    }
    first = false;
  }
  yield decoder?.end() ?? '';
}

function explained<T>(target: Target, look: () => T): T {
  try {
    return look();
  } catch (error) {
    return explainOpening(error, target);
  }
}

function binary(target: Target): Error {
  return new Error(`${target.label} is a binary file, so it cannot be read or edited as text.`);
}
