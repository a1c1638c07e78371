import type { CommandAction } from '../agent/action';
import { isSameFile, type DiskEntry } from './disk-entry';
import type { Manifest } from './manifest';

const MOVES = /^(?:mv|move|mi|move-item|robocopy|rsync)$/i;

/** Tells where the files that a command moved came from. */
export class Moves {
  private byInode: Map<number, DiskEntry> | undefined;

  constructor(
    private readonly action: CommandAction,
    private readonly before: Manifest,
  ) {}

  /** What this file was before the command, under whatever name. */
  sourceOf(now: DiskEntry): DiskEntry | undefined {
    const { scan } = this.before;
    const old = scan.get(now.path);
    if (old && isSameFile(old, now)) return old;

    this.byInode ??= new Map(Array.from(scan.entries(), (entry) => [entry.inode, entry]));
    const source = this.byInode.get(now.inode);
    return source && isSameFile(source, now) ? source : undefined;
  }

  /** From an ignored or outside place. Undo cannot move it back, and to remove it would be to remove the only copy. */
  cameIn(now: DiskEntry): boolean {
    if (now.kind !== 'file' || now.links > 1) return false;
    const source = this.sourceOf(now);
    if (source) return source.path !== now.path && !this.before.covers(source);

    const { scan } = this.before;
    const { effects, programs } = this.action.judgement;
    const untouched = scan.predates(now.modified);
    // A move from another disk makes a new file, which has only the old one's time to give it away.
    if (untouched && effects.includes('outside') && programs.some((name) => MOVES.test(name))) return true;
    // Windows gives a file that replaces another the birth time of that one.
    return scan.predates(now.born) && (untouched || !scan.get(now.path));
  }
}
