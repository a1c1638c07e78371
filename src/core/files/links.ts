import fs from 'node:fs';
import path from 'node:path';

/** Linux gives up at the same number. */
const MAX_LINKS = 40;

/** With the links followed that lead somewhere. The file may be gone, and its folder too. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return path.dirname(file) === file ? file : path.join(realPath(path.dirname(file)), path.basename(file));
  }
}

/** Where a write to `file` would land, even if it or the end of a link does not exist yet. */
export async function followLinks(file: string, followed = 0): Promise<string> {
  const real = await fs.promises.realpath(file).catch(() => undefined);
  if (real !== undefined || path.dirname(file) === file) return real ?? file;
  if (followed > MAX_LINKS) throw new Error(`${file} is a loop of links.`);

  const folder = await followLinks(path.dirname(file), followed);
  const entry = path.join(folder, path.basename(file));
  const link = await readLink(entry);
  return link === undefined ? entry : followLinks(path.resolve(folder, link), followed + 1);
}

export function readLink(file: string): Promise<string | undefined> {
  return fs.promises.readlink(file).catch(() => undefined);
}
