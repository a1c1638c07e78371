import { chmod, mkdir, rmdir, stat, symlink, unlink } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { t } from '@vscode/l10n';
import { foldersOf, sameState, type FileChange, type FileState } from '../conversation/file-change';
import { writeAtomically } from '../files/atomic-write';
import type { Editor } from '../files/editor';
import { decodeText, newFileEncoding } from '../files/encoding';
import { Present } from './present';
import type { Store } from './store';

/** Gives one path a state. Contents are read before anything is touched, so a lost copy changes nothing. */
export async function put(
  change: FileChange,
  state: FileState,
  { store, editor }: { store: Store; editor: Editor },
): Promise<void> {
  const { path } = change;
  const present = await Present.at(path, editor);
  const write = async (bytes: Buffer, mode?: number) => {
    if (present.disk.kind !== 'file' || change.relinked) await makeRoom(change, present);
    await writeAtomically(path, bytes, mode);
  };

  switch (state.kind) {
    case 'absent':
      // A folder stays while it holds something of the user's.
      return present.disk.kind === 'folder' ? removeIfEmpty(path) : clear(path, present);

    case 'file': {
      const bytes = await store.read(state.hash);
      if (!sameState(present.disk, state)) await write(bytes, state.mode);
      // The buffer of a deleted file holds what the user typed before the turn, and nobody was asked about it.
      if (present.unsaved === undefined || !present.bytes) return;
      const decoded = await decodeText(bytes, editor.encoding(path));
      if (decoded) await editor.editUnsaved(path, decoded.text);
      return;
    }

    case 'buffer': {
      const text = String(await store.read(state.hash));
      if (present.unsaved !== undefined) return editor.editUnsaved(path, text);
      // The user has saved since, so the text goes where they put it.
      const encoding = (await present.decode())?.encoding ?? (await newFileEncoding(editor.encoding(path)));
      const bytes = encoding.encode(text);
      if (encoding.decode(bytes) !== text)
        throw new Error(t('Its encoding, {0}, cannot hold the text.', encoding.name));
      return write(Buffer.concat([encoding.bom, bytes]));
    }

    case 'link':
      await makeRoom(change, present);
      return symlink(state.to, path, await linkType(resolve(dirname(path), state.to)));

    case 'folder':
      if (present.disk.kind === 'folder') return;
      await makeRoom(change, present);
      return makeFolder(path, state.mode);

    case 'unkept':
      throw new Error(t('No copy of it was kept.'));
  }
}

export async function removeIfEmpty(folder: string): Promise<void> {
  await rmdir(folder).catch(() => undefined);
}

async function clear(path: string, { disk }: Present): Promise<void> {
  if (disk.kind === 'folder') await rmdir(path);
  else if (disk.kind !== 'absent') await unlink(path);
}

async function makeRoom(change: FileChange, present: Present): Promise<void> {
  await clear(change.path, present);
  for (const [folder, mode] of foldersOf(change).reverse()) await makeFolder(folder, mode);
  await mkdir(dirname(change.path), { recursive: true });
}

/** The owner keeps the right to write, or the folder's files could not be put back in it. */
async function makeFolder(folder: string, mode: number): Promise<void> {
  if (await mkdir(folder, { recursive: true })) await chmod(folder, mode | 0o700);
}

/** Only Windows heeds it, where a junction is the one link that needs no privilege. */
async function linkType(target: string): Promise<'junction' | 'file'> {
  return (await stat(target).catch(() => undefined))?.isDirectory() ? 'junction' : 'file';
}
