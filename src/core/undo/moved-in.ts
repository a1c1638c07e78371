import type { CommandAction } from '../agent/action';
import type { Entry, Manifest } from './manifest';

const MOVES = /^(?:mv|move|mi|move-item|robocopy|rsync)$/i;

/** A rename keeps both numbers. A new file that was given a freed inode has another birth time. */
const identityOf = ({ inode, born }: Entry) => `${inode}:${born}`;

/**
 * Makes a test for the files that a command moved here from an ignored or outside place. Undo cannot move one
 * back, and to remove it would be to remove the only copy.
 */
export function movedInBy(
  { judgement }: CommandAction,
  before: Manifest,
): (path: string, now: Entry) => boolean {
  // A move from another disk makes a new file, which has only the old one's time to give it away.
  const fromOutside =
    judgement.effects.includes('outside') && judgement.programs.some((name) => MOVES.test(name));
  let covered: Map<string, boolean> | undefined;

  return (path, now) => {
    const old = before.entries.get(path);
    if (now.kind !== 'file' || now.links > 1 || (old && identityOf(old) === identityOf(now))) return false;

    covered ??= new Map([...before.entries.values()].map((entry) => [identityOf(entry), entry.covered]));
    const wasCovered = covered.get(identityOf(now));
    if (wasCovered !== undefined) return !wasCovered;

    // Windows gives a file that replaces another the birth time of that one.
    const untouched = before.predates(now.modified);
    return (before.predates(now.born) && (!old || untouched)) || (fromOutside && untouched);
  };
}
