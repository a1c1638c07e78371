import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from './file-errors';
import { followLinks } from './paths';

/** The file cannot be swapped for another: a closed folder, another owner, a mount, a Windows lock. */
const CANNOT_REPLACE = new Set(['EACCES', 'EPERM', 'EBUSY', 'EXDEV']);

/** A virus scanner holds a file that was just written, mostly for well under a second. */
const RETRY_MS = [10, 30, 100, 300, 600, 1000];

/**
 * Writes a file so that a failure leaves the old one whole. Its owner, its links and, unless one is
 * given, its mode stay. Missing folders are made.
 */
export async function writeAtomically(file: string, bytes: Uint8Array, mode?: number): Promise<void> {
  const real = await followLinks(file);
  const old = await fs.stat(real).catch(() => undefined);
  if (!old) await makeFolder(path.dirname(real));

  const draft = path.join(path.dirname(real), `.bread-${randomUUID()}.tmp`);
  try {
    await writeDraft(draft, bytes, mode ?? old?.mode, old);
    // A rename would part hard links. There the draft is what survives a crash in mid-write.
    if (old && old.nlink > 1) await overwrite(real, bytes, mode);
    else await (old ? fs.rename(draft, real) : renamePatiently(draft, real));
  } catch (error) {
    if (!old || !CANNOT_REPLACE.has(errorCode(error))) throw error;
    await overwrite(real, bytes, mode);
  } finally {
    await fs.unlink(draft).catch(() => undefined);
  }
}

/** Windows refuses to make the root of a drive, even with `recursive`. */
export async function makeFolder(folder: string): Promise<void> {
  const stats = await fs.stat(folder).catch(() => undefined);
  if (!stats?.isDirectory()) await fs.mkdir(folder, { recursive: true });
}

export async function renamePatiently(from: string, to: string): Promise<void> {
  for (const pause of RETRY_MS) {
    try {
      return await fs.rename(from, to);
    } catch (error) {
      if (!['EPERM', 'EBUSY', 'EACCES'].includes(errorCode(error))) throw error;
      await sleep(pause);
    }
  }
  await fs.rename(from, to);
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
