import type { CommandAction } from '../agent/action';
import type { DiskEntry } from './disk-entry';
import type { Manifest } from './manifest';

const MOVES = /^(?:mv|move|mi|move-item|robocopy|rsync)$/i;

/** A rename keeps both numbers. A new file that was given a freed inode has another birth time. */
const isSameFile = (a: DiskEntry, b: DiskEntry) => a.inode === b.inode && a.born === b.born;

/**
 * Makes a test for the files that a command moved here from an ignored or outside place. Undo cannot move one
 * back, and to remove it would be to remove the only copy.
 */
export function movedInBy({ judgement }: CommandAction, before: Manifest): (now: DiskEntry) => boolean {
  // A move from another disk makes a new file, which has only the old one's time to give it away.
  const fromOutside =
    judgement.effects.includes('outside') && judgement.programs.some((name) => MOVES.test(name));
  const { scan } = before;
  let byInode: Map<number, DiskEntry> | undefined;

  return (now) => {
    const old = scan.get(now.path);
    if (now.kind !== 'file' || now.links > 1 || (old && isSameFile(old, now))) return false;

    byInode ??= new Map(Array.from(scan.entries(), (entry) => [entry.inode, entry]));
    const source = byInode.get(now.inode);
    if (source && isSameFile(source, now)) return !before.covers(source);

    // Windows gives a file that replaces another the birth time of that one.
    const untouched = scan.predates(now.modified);
    return (scan.predates(now.born) && (!old || untouched)) || (fromOutside && untouched);
  };
}
