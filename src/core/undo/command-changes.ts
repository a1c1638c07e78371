// From the difference between two manifests to the record of what a command changed.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { t } from '@vscode/l10n';
import type { CommandAction } from '../agent/action';
import { parentsOf, sameState, type DiskState } from '../conversation/file-change';
import type { Manifest } from './manifest';
import type { Originals } from './originals';
import type { Recording } from './recording';
import { isSameFile, sameEntry, tryReadingEntry, type Difference, type DiskEntry } from './scan';
import { MAX_CHANGES, MAX_FILE_BYTES } from './store';

const MOVING_PROGRAMS = /^(?:mv|move|mi|move-item|robocopy|rsync)$/i;

/** Ignored paths named in a sentence. */
const NAMED_PATHS = 3;

/** What the user had at a path just before or just after they wrote it through the editor. */
export interface Save {
  path: string;
  phase: 'before' | 'after';
  entry: DiskEntry | undefined;
  bytes: Buffer | undefined;
}

/** Synchronous, since the editor writes as soon as its listeners return. */
export function readSave(path: string, phase: Save['phase']): Save {
  const entry = tryReadingEntry(path);
  try {
    const fits = entry?.kind === 'file' && entry.size <= MAX_FILE_BYTES;
    return { path, phase, entry, bytes: fits ? readFileSync(path) : undefined };
  } catch {
    return { path, phase, entry, bytes: undefined };
  }
}

/** The workspace around one command. */
export interface Observed {
  action: CommandAction;
  originals: Originals;
  after: Manifest;
  /** The editor's unsaved texts as the command began. */
  unsaved: ReadonlyMap<string, string | undefined>;
  saves: readonly Save[];
}

export class CommandChanges {
  private readonly before: Manifest;
  private byInode: Map<number, DiskEntry> | undefined;

  constructor(
    private readonly seen: Observed,
    private readonly recording: Recording,
  ) {
    this.before = seen.originals.manifest;
  }

  async record(): Promise<void> {
    const { before, recording } = this;
    const all = this.seen.after.scan.differences().sort((a, b) => (a.path < b.path ? -1 : 1));
    const saved = new Set(this.seen.saves.map(({ path }) => path));
    const differences = this.leaveOutUsersFolders(all);
    const carried = await this.recordUncoveredMoves(differences.filter(({ path }) => !saved.has(path)));
    const rest = differences.filter(
      ({ path }) => ![path, ...parentsOf(path)].some((each) => carried.has(each)),
    );

    await this.recordCovered(rest.filter((difference) => this.sort(difference) === 'changed'));
    this.noteIgnored(rest.filter((each) => this.sort(each) === 'ignored' && !saved.has(each.path)));
    const gitFolders = [...before.scan.repositories.values()].map(({ path }) => path);
    if (gitFolders.some((path) => !carried.has(path) && !tryReadingEntry(path))) recording.noteRepository();
  }

  /** A path counts as created or deleted only where the other manifest knows that it was not there. */
  private sort({ path, old, now }: Difference): 'changed' | 'ignored' | 'same' {
    const { before } = this;
    const { after, originals } = this.seen;
    if (old?.kind === 'folder' && now?.kind === 'folder') {
      const seenInside = before.scan.sawInside(path) && after.scan.sawInside(path);
      return seenInside || sameEntry(old, now) ? 'same' : 'ignored';
    }
    if (old) {
      const differs = now ? !sameEntry(old, now) || originals.differs(old) : after.scan.lacks(path);
      if (!differs) return 'same';
      return before.covers(old) ? 'changed' : 'ignored';
    }
    if (now && before.scan.lacks(path)) return after.covers(now) ? 'changed' : 'ignored';
    return now && before.scan.isRecent(now) ? 'ignored' : 'same';
  }

  /** A folder that the user made, renamed or deleted is theirs with all in it, and so are those made for a save. */
  private leaveOutUsersFolders(differences: Difference[]): Difference[] {
    const { saves } = this.seen;
    const tops = new Set(saves.filter(({ entry }) => entry?.kind !== 'file').map(({ path }) => path));
    const above = new Set(saves.flatMap(({ path }) => parentsOf(path)));
    return differences.filter(({ path, old, now }) => {
      const folder = (old ?? now)?.kind === 'folder';
      const theirs = folder && (tops.has(path) || (!old && above.has(path)));
      return !theirs && !parentsOf(path).some((parent) => tops.has(parent));
    });
  }

  /** What has no copy can still be moved back, as the ignored files of a renamed folder must be. Returns both ends. */
  private async recordUncoveredMoves(differences: readonly Difference[]): Promise<Set<string>> {
    const { before, recording } = this;
    const { after } = this.seen;
    const ends = new Set<string>();
    const arrivals = differences.flatMap(({ path, now }) => (now && before.scan.lacks(path) ? now : []));

    for (const now of [...arrivals, ...after.scan.repositories.values()].slice(0, MAX_CHANGES)) {
      const source = this.sourceOf(now);
      if (!source || source.path === now.path || tryReadingEntry(source.path)) continue;
      const bulky = now.kind === 'folder' ? recording.wasMovedWhole(now) : now.size > MAX_FILE_BYTES;
      // What moves about inside ignored folders is none of Undo's business.
      const home = before.scan.get(dirname(source.path));
      const concerns = before.covers(source) ? bulky : !home || before.covers(home) || after.covers(now);
      if (!concerns || parentsOf(now.path).some((parent) => ends.has(parent))) continue;

      const asOne =
        bulky || now.kind === 'folder' || basename(now.path) === '.git' || !isUntouched(source, now);
      await recording.addMove(
        source.path,
        now.path,
        asOne ? { kind: 'moved', inode: now.inode } : await recording.keep(now),
      );
      ends.add(source.path).add(now.path);
    }
    return ends;
  }

  private async recordCovered(changed: readonly Difference[]): Promise<void> {
    const { recording } = this;
    const { originals, saves } = this.seen;
    if (changed.length > MAX_CHANGES) recording.noteTooMany();

    // A file that the user saved under a new name is in neither manifest if the command then moved it.
    const arrived = (saved: DiskEntry) => changed.some(({ now }) => now && isSameFile(saved, now));
    const passing = saves.filter(
      ({ path, entry }) => entry && this.before.scan.lacks(path) && !tryReadingEntry(path) && arrived(entry),
    );
    // What was there before comes first: it is what could be lost.
    const kept = [
      ...changed.filter(({ old }) => old),
      ...[...new Set(passing.map(({ path }) => path))].map((path) => ({
        path,
        old: undefined,
        now: undefined,
      })),
      ...changed.filter(({ old }) => !old),
    ].slice(0, MAX_CHANGES);

    const states = new Map<string, DiskState>();
    for await (const [entry, bytes] of originals.read(kept.flatMap(({ old }) => old ?? []))) {
      states.set(entry.path, await recording.keep(entry, () => Promise.resolve(bytes)));
    }
    // A file that was only renamed is its own copy, as when its repository went with it.
    for (const now of kept.flatMap(({ now }) => (now?.kind === 'file' ? now : []))) {
      const source = this.sourceOf(now);
      const renamed = source && source.path !== now.path && isUntouched(source, now);
      if (renamed && !states.has(source.path) && this.before.covers(source)) {
        states.set(source.path, await recording.keep({ ...source, path: now.path }));
      }
    }

    const cameIn = t('A file that was moved here from an ignored or outside place stays where it is.');
    for (const difference of kept) {
      const { path, old, now } = difference;
      const before = states.get(path) ?? (await recording.keep(old, noCopy));
      const after = now && this.cameIn(now) ? recording.unkept(cameIn) : await recording.keep(now);
      await this.recordPath(difference, before, after);
    }
  }

  /** The command's part is what happened between the user's saves. */
  private async recordPath({ path, old, now }: Difference, first: DiskState, last: DiskState): Promise<void> {
    const { recording } = this;
    const relinked = old && now?.kind === 'file' && now.links > 1 && now.inode !== old.inode;
    let [start, unsaved] = [first, this.seen.unsaved.get(path)];
    const wrote = { command: false, user: false };

    const commandWrote = async (end: DiskState, interleaved = false) => {
      if (sameState(start, end)) return;
      const [before, after] = [
        await recording.keepUnsaved(unsaved, start),
        await recording.keepUnsaved(unsaved, end),
      ];
      await recording.add({
        path,
        before,
        after,
        ...(relinked && { relinked }),
        ...(interleaved && { interleaved }),
      });
      wrote.command = true;
    };

    const saves = this.seen.saves.filter((save) => save.path === path);
    for (const { phase, entry, bytes } of saves) {
      const state = await recording.keep(entry, bytes ? () => Promise.resolve(bytes) : noCopy);
      if (phase === 'before') await commandWrote(state);
      else [wrote.user, unsaved] = [wrote.user || !sameState(start, state), undefined];
      start = state;
    }
    // After a save that failed or has not been reported yet, either of the two may have written.
    await commandWrote(last, saves.at(-1)?.phase === 'before');

    if (wrote.command && wrote.user) {
      recording.note(
        t(
          'You saved {0} while a command changed it. Undo keeps your version, or asks.',
          recording.workspace.label(path),
        ),
      );
    }
  }

  /** What this file was before the command, under whatever name. */
  private sourceOf(now: DiskEntry): DiskEntry | undefined {
    const { scan } = this.before;
    const old = scan.get(now.path) ?? scan.repositories.get(dirname(now.path));
    if (old && isSameFile(old, now)) return old;

    this.byInode ??= new Map(
      [...scan.entries(), ...scan.repositories.values()].map((each) => [each.inode, each]),
    );
    const source = this.byInode.get(now.inode);
    return source && isSameFile(source, now) ? source : undefined;
  }

  /** From a place that Undo cannot move it back to. To remove it would be to remove the only copy. */
  private cameIn(now: DiskEntry): boolean {
    if (now.kind !== 'file' || now.links > 1) return false;
    const source = this.sourceOf(now);
    if (source) return source.path !== now.path && !this.before.covers(source);

    const { scan } = this.before;
    const { effects, programs } = this.seen.action.judgement;
    const untouched = scan.predates(now.modified);
    // A move from another disk makes a new file, which has only the old one's time to give it away.
    if (untouched && effects.includes('outside') && programs.some((name) => MOVING_PROGRAMS.test(name)))
      return true;
    // Windows gives a file that replaces another the birth time of that one.
    return scan.predates(now.born) && (untouched || !scan.get(now.path));
  }

  private noteIgnored(ignored: readonly Difference[]): void {
    const all = new Set(ignored.map(({ path }) => path));
    const tops = [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent)));
    const names = tops.slice(0, NAMED_PATHS).map((path) => this.recording.workspace.label(path));
    if (tops.length > NAMED_PATHS) names.push('…');
    if (names.length > 0) {
      this.recording.note(
        t('A command changed ignored files, which Undo does not cover: {0}', names.join(', ')),
      );
    }
  }
}

const isUntouched = (source: DiskEntry, now: DiskEntry) =>
  source.modified === now.modified && source.size === now.size;

const noCopy = () => Promise.reject(new Error(t('Undo has no copy of some files that a command changed.')));
