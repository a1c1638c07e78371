// The spelling of paths. Nothing here touches the disk, and each rule can be run for either platform.
import os from 'node:os';
import path from 'node:path';

/** Turns the ways in which people and models write a path into one that `path.resolve` understands. */
export function respell(input: string, windows = process.platform === 'win32'): string {
  const spelled = input
    .replace(/^(["'`])(.*)\1$/s, '$2')
    .replace(/^file:\/\/(?:localhost)?(\/.*)/is, (_, rest: string) => decodeURIComponent(rest))
    .replace(/^~(?=$|[\\/])/, () => os.homedir())
    .replaceAll('\\', '/');
  if (!windows) return spelled;

  return spelled
    .replace(/^\/\/\?\/UNC\//i, '//')
    .replace(/^\/\/[?.]\/(?=[a-z]:)/i, '')
    .replace(/^\/(?:mnt\/|cygdrive\/)?([a-z]):?(?:\/|$)/i, '$1:/');
}

/**
 * A path as the most forgiving file system reads it, for comparing with lists of names. Windows drops
 * trailing dots, spaces and stream names; macOS ignores some invisible characters; both ignore case.
 */
export function comparable(file: string): string {
  return file
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .replaceAll('\\', '/')
    .replace(/^[a-z]:/, '')
    .replace(/:[^/]*/g, '')
    .replace(/(?<![. ])[. ]+(?=\/|$)/g, '');
}

/** The way from a folder to a file in it, with forward slashes: '' for itself, undefined if outside. */
export function within(folder: string, file: string, platform = path): string | undefined {
  const relative = platform.relative(folder, file).replaceAll(platform.sep, '/');
  const outside = relative === '..' || relative.startsWith('../') || platform.isAbsolute(relative);
  return outside ? undefined : relative;
}
