import { join } from 'node:path';
import { t } from '@vscode/l10n';
import type { CommandAction } from '../agent/action';
import { parentsOf, type FileState } from '../conversation/file-change';
import type { FileAccess } from '../files/file-access';
import { repositoryOf } from './coverage';
import { sameEntry, tryReadingEntry } from './disk-entry';
import { Manifest } from './manifest';
import { movedInBy } from './moved-in';
import { Originals } from './originals';
import type { Recording } from './recording';
import type { Difference } from './scan';
import { MAX_CHANGES } from './store';

/** What is held for one command speeds up the next. After this long the memory matters more. */
const HOLD_MILLISECONDS = 5 * 60_000;

/** Ignored paths named in a sentence. */
const NAMED_PATHS = 3;

/** Finds what commands change, by comparing a manifest from before with one from after. */
export class CommandTracker {
  private held: { manifest: Manifest; originals: Originals } | undefined;
  private release: NodeJS.Timeout | undefined;
  private warming: Promise<unknown> | undefined;

  constructor(private readonly access: Pick<FileAccess, 'workspace' | 'ripgrep'>) {}

  /** Lists and reads the files ahead of a command, which would otherwise wait for that. Never rejects. */
  async warmUp(): Promise<void> {
    if (this.held?.manifest.stale === false) return;
    this.warming ??= this.look()
      .catch(() => undefined)
      .finally(() => (this.warming = undefined));
    await this.warming;
  }

  /** Call the result after the command. By then `saved` holds the paths that the user changed meanwhile. */
  async track(
    action: CommandAction,
    saved: ReadonlySet<string>,
    recording: Recording,
  ): Promise<() => Promise<void>> {
    await this.warming;
    const { roots, repositories, originals } = await this.look();
    const before = originals.manifest;
    const heads = headsOf(repositories);

    return async () => {
      const after = await Manifest.take(this.access.ripgrep, roots, before);
      this.hold(after, originals);
      const { changed, ignored } = compare(originals, after);

      const savedIn = new Set([...saved].flatMap(parentsOf));
      const byCommand = ({ path }: Difference) =>
        !savedIn.has(path) && ![path, ...parentsOf(path)].some((one) => saved.has(one));
      await record(changed.filter(byCommand), originals, movedInBy(action, before), recording);

      this.noteIgnored(
        ignored.filter(byCommand).map(({ path }) => path),
        recording,
      );
      noteUnseen(action, before, recording);
      if ([...before.scan.repositories].some((top) => !tryReadingEntry(join(top, '.git')))) {
        recording.note(t('Undo never writes to a .git folder, so it cannot put back what changed there.'));
      }
      if (headsOf(repositories) !== heads)
        recording.note(t('Undo puts back files, not commits or branches.'));
    };
  }

  private async look() {
    const roots = this.access.workspace.roots.map(({ path }) => path);
    const { held } = this;
    const manifest = await Manifest.take(this.access.ripgrep, roots, held?.manifest);
    const repositories = new Set([
      ...manifest.scan.repositories,
      ...roots.flatMap((root) => repositoryOf(root) ?? []),
    ]);
    const originals = await Originals.hold(manifest, repositories, held?.originals);
    this.hold(manifest, originals);
    return { roots, repositories, originals };
  }

  private hold(manifest: Manifest, originals: Originals): void {
    this.held = { manifest, originals };
    clearTimeout(this.release);
    this.release = setTimeout(this.forget, HOLD_MILLISECONDS).unref();
  }

  private readonly forget = () => {
    this.held = undefined;
  };

  private noteIgnored(paths: string[], recording: Recording): void {
    const all = new Set(paths);
    const tops = paths.filter((path) => !parentsOf(path).some((parent) => all.has(parent)));
    const names = tops.slice(0, NAMED_PATHS).map((path) => this.access.workspace.label(path));
    if (tops.length > NAMED_PATHS) names.push('…');
    if (names.length > 0)
      recording.note(t('A command changed ignored files, which Undo does not cover: {0}', names.join(', ')));
  }
}

/** A path counts as created or deleted only where the other manifest knows that it was not there. */
function compare(originals: Originals, after: Manifest): Record<'changed' | 'ignored', Difference[]> {
  const before = originals.manifest;
  const sort = ({ path, old, now }: Difference) => {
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
  };

  const sorted = { changed: [], ignored: [], same: [] } as Record<ReturnType<typeof sort>, Difference[]>;
  const differences = after.scan.differences().sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const difference of differences) sorted[sort(difference)].push(difference);
  return sorted;
}

async function record(
  changed: Difference[],
  originals: Originals,
  movedIn: ReturnType<typeof movedInBy>,
  recording: Recording,
): Promise<void> {
  if (changed.length > MAX_CHANGES) recording.noteTooMany();
  // What was there before comes first: it is what could be lost.
  const kept = [...changed.filter(({ old }) => old), ...changed.filter(({ old }) => !old)].slice(
    0,
    MAX_CHANGES,
  );

  const states = new Map<string, FileState>();
  for await (const [entry, bytes] of originals.read(kept.flatMap(({ old }) => old ?? []))) {
    states.set(entry.path, await recording.keep(entry, () => Promise.resolve(bytes)));
  }
  const noCopy = () => Promise.reject(new Error(t('Undo has no copy of some files that a command changed.')));
  for (const { path, old, now } of kept) {
    const relinked = old && now?.kind === 'file' && now.links > 1 && now.inode !== old.inode;
    await recording.add({
      path,
      before: states.get(path) ?? (await recording.keep(old, noCopy)),
      after:
        now && movedIn(now)
          ? recording.unkept(
              t('A file that was moved here from an ignored or outside place stays where it is.'),
            )
          : await recording.keepFromDisk(path, now),
      ...(relinked && { relinked }),
    });
  }
}

/** Says where a command that is known to write may have done so unseen. */
function noteUnseen(
  { judgement: { effects }, folder }: CommandAction,
  before: Manifest,
  recording: Recording,
): void {
  if (!effects.some((effect) => effect === 'writes' || effect === 'deletes' || effect === 'discards')) return;
  if (before.partial) recording.note(t('Undo does not cover what a command changed inside ignored folders.'));
  if (folder.outside || effects.includes('outside')) {
    recording.note(t('Undo does not cover what a command changed outside the workspace.'));
  }
}

/** Differs after a commit, a checkout or a reset, each of which git logs. */
function headsOf(repositories: ReadonlySet<string>): string {
  return [...repositories].map((top) => tryReadingEntry(join(top, '.git', 'logs', 'HEAD'))?.size).join();
}
