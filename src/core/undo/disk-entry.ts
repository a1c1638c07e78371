import { lstatSync, readlinkSync } from 'node:fs';
import { isMissing } from '../files/file-errors';

/** What the disk says of one path, without following a link. */
export type DiskEntry = Readonly<
  {
    path: string;
    size: number;
    mode: number;
    inode: number;
    links: number;
    /** 0 where the file system does not tell. */
    born: number;
    modified: number;
    /** The time of any change, which a program cannot set back as it can `modified`. */
    changed: number;
  } & ({ kind: 'file' | 'folder' | 'special' } | { kind: 'link'; to: string })
>;

export function sameEntry(a: DiskEntry, b: DiskEntry): boolean {
  return (
    a.changed === b.changed &&
    a.modified === b.modified &&
    a.size === b.size &&
    a.inode === b.inode &&
    a.mode === b.mode
  );
}

/** A rename keeps both numbers. A new file that was given a freed inode has another birth time. */
export const isSameFile = (a: DiskEntry, b: DiskEntry): boolean => a.inode === b.inode && a.born === b.born;

/** Undefined where nothing is there. */
export function readEntry(path: string): DiskEntry | undefined {
  try {
    const stats = lstatSync(path);
    const entry: DiskEntry = {
      kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special',
      path,
      size: stats.size,
      mode: stats.mode & 0o7777,
      inode: stats.ino,
      links: stats.nlink,
      born: stats.birthtimeMs,
      modified: stats.mtimeMs,
      changed: stats.ctimeMs,
    };
    return stats.isSymbolicLink() ? { ...entry, kind: 'link', to: readlinkSync(path) } : entry;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function tryReadingEntry(path: string): DiskEntry | undefined {
  try {
    return readEntry(path);
  } catch {
    return undefined;
  }
}
