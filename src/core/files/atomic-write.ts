import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { errorCode } from './file-errors';
import { followLinks } from './links';

/** The file cannot be swapped for another: a closed folder, another owner, a mount, a Windows lock. */
const CANNOT_REPLACE = new Set(['EACCES', 'EPERM', 'EBUSY', 'EXDEV']);

/**
 * Writes a file so that a failure leaves the old one whole. Its owner, its links and, unless one is
 * given, its mode stay. Missing folders are made.
 */
export async function writeAtomically(file: string, bytes: Uint8Array, mode?: number): Promise<void> {
  const real = await followLinks(file);
  const old = await fs.stat(real).catch(() => undefined);
  if (!old) await fs.mkdir(path.dirname(real), { recursive: true });

  const draft = path.join(path.dirname(real), `.bread-${randomUUID()}.tmp`);
  try {
    await writeDraft(draft, bytes, mode ?? old?.mode, old);
    // A rename would part hard links. There the draft is what survives a crash in mid-write.
    if (old && old.nlink > 1) await overwrite(real, bytes, mode);
    else await fs.rename(draft, real);
  } catch (error) {
    if (!old || !CANNOT_REPLACE.has(errorCode(error))) throw error;
    await overwrite(real, bytes, mode);
  } finally {
    await fs.unlink(draft).catch(() => undefined);
  }
}

async function writeDraft(file: string, bytes: Uint8Array, mode: number | undefined, old: Stats | undefined) {
  const handle = await fs.open(file, 'wx', mode);
  try {
    await handle.writeFile(bytes);
    const made = await handle.stat();
    if (old && (made.uid !== old.uid || made.gid !== old.gid)) await handle.chown(old.uid, old.gid);
    if (mode !== undefined) await handle.chmod(mode & 0o7777);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Never truncates first, so the old bytes keep their room and can be put back on a full disk. */
async function overwrite(file: string, bytes: Uint8Array, mode: number | undefined) {
  const put = async (content: Uint8Array) => {
    await fs.writeFile(file, content, { flag: 'r+' });
    await fs.truncate(file, content.length);
  };

  const old = await fs.readFile(file);
  try {
    await put(bytes);
  } catch (error) {
    await put(old);
    throw error;
  }
  if (mode !== undefined) await fs.chmod(file, mode & 0o7777);
}
