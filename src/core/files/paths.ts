// How paths are spelled, and where they lead.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Linux gives up at the same number. */
const MAX_LINKS = 40;

/** Turns the ways in which people and models write a path into one that `path.resolve` understands. */
export function respell(input: string): string {
  const spelled = input
    .replace(/^(["'`])(.*)\1$/s, '$2')
    .replace(/^file:\/\/(?:localhost)?(\/.*)/is, (_, rest: string) => decodeURIComponent(rest))
    .replace(/^~(?=$|[\\/])/, () => os.homedir())
    .replaceAll('\\', '/');
  if (path.sep === '/') return spelled;

  return spelled
    .replace(/^\/\/\?\/UNC\//i, '//')
    .replace(/^\/\/[?.]\/(?=[a-z]:)/i, '')
    .replace(/^file:(?=\/\/)/i, '')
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
export function within(folder: string, file: string): string | undefined {
  const relative = path.relative(folder, file).replaceAll(path.sep, '/');
  const outside = relative === '..' || relative.startsWith('../') || path.isAbsolute(relative);
  return outside ? undefined : relative;
}

/**
 * A name without what models change unawares: typographic quotes and dashes, the width and composition of
 * characters, and spaces in a Chinese name. A plain ASCII name is left as it is.
 */
export function plainSpelling(name: string): string {
  if (/^[ -~]*$/.test(name)) return name;
  return name
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[^/]+/g, (part) => (/[\u3040-\ud7ff]/.test(part) ? part.replaceAll(' ', '') : part));
}

export const isFolder = (file: string): boolean => fs.existsSync(file) && fs.statSync(file).isDirectory();

/** The top of the git repository that holds a folder, if one does. */
export function repositoryOf(folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : repositoryOf(path.dirname(folder));
}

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

/**
 * Where on a network share a Windows path lies or leads, if it does. Merely looking there would send the
 * user's credentials to that host, so this goes down from the drive and only reads the links themselves.
 */
export async function shareBehind(file: string, followed = 0): Promise<string | undefined> {
  if (file.startsWith('\\\\')) return file;
  if (path.sep !== '\\' || followed > MAX_LINKS) return undefined;

  let folder = path.parse(file).root;
  const names = file.slice(folder.length).split('\\');
  for (const [index, name] of names.entries()) {
    const link = await readLink(path.join(folder, name));
    if (link !== undefined) {
      return shareBehind(path.resolve(folder, link, ...names.slice(index + 1)), followed + 1);
    }
    folder = path.join(folder, name);
  }
  return undefined;
}
