import { isAscii } from 'node:buffer';
import type { Stats } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import type { Editor } from './editor';
import { decodeText, detectEncoding, type Encoding } from './encoding';
import { explainOpening } from './file-errors';
import type { ResolvedPath } from './workspace';

/** Up to this size a file is loaded whole. A larger one is read in pieces, and cannot be edited. */
export const MAX_TEXT_MB = 16;
const PIECE_BYTES = 1024 * 1024;

export type LoadedFile =
  | { kind: 'unsaved'; text: string }
  | { kind: 'saved'; text: string; bytes: Buffer; encoding: Encoding; readOnly: boolean };

export type TextFile = LoadedFile | { kind: 'huge'; stats: Stats };

/** A file as the user would see it: from the editor if it has unsaved changes. Throws for what is not text. */
export async function loadText(target: ResolvedPath, editor: Editor): Promise<TextFile> {
  const unsaved = editor.unsavedText(target.path);
  if (unsaved !== undefined) return { kind: 'unsaved', text: unsaved };

  const handle = await open(target);
  try {
    const stats = await handle.stat();
    if (stats.isDirectory())
      throw new Error(`${target.label} is a folder. Name a file in it, or use list_dir.`);
    if (!stats.isFile()) throw new Error(`${target.label} is a device or a pipe, not a file.`);
    if (stats.size > MAX_TEXT_MB * 1024 * 1024) return { kind: 'huge', stats };

    const bytes = await readAll(handle, stats.size);
    const decoded = await decodeText(bytes, editor.encoding(target.path));
    if (!decoded) throw binary(target);
    return { kind: 'saved', ...decoded, bytes, readOnly: (stats.mode & 0o222) === 0 };
  } finally {
    await handle.close();
  }
}

/** The text of a file of any size, a piece at a time. */
export async function* streamText(target: ResolvedPath, editor: Editor, signal: AbortSignal) {
  const handle = await open(target);
  let decoder: ReturnType<Encoding['decoder']> | undefined;
  let first = true;

  for await (const bytes of handle.createReadStream({
    highWaterMark: PIECE_BYTES,
  }) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    if (decoder) {
      yield decoder.write(bytes);
    } else if (isAscii(bytes) && !(first && bytes.includes(0))) {
      // The first piece that is more than ASCII decides the encoding.
      yield bytes.toString('latin1');
    } else {
      const encoding = await detectEncoding(bytes, editor.encoding(target.path), { cut: true });
      if (!encoding) throw binary(target);
      decoder = encoding.decoder();
      yield decoder.write(bytes.subarray(encoding.bom.length));
    }
    first = false;
  }
  yield decoder?.end() ?? '';
}

function open(target: ResolvedPath): Promise<FileHandle> {
  // Without the second flag, opening a named pipe waits for a writer for ever.
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  return fs.open(target.path, flags).catch((error: unknown) => explainOpening(error, target));
}

/** `readFile` alone would ask for the size again. */
async function readAll(handle: FileHandle, size: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(size + 1), 0, size + 1, 0);
  return bytesRead === size ? buffer.subarray(0, size) : handle.readFile();
}

function binary(target: ResolvedPath): Error {
  return new Error(`${target.label} is a binary file, so it cannot be read or edited as text.`);
}
