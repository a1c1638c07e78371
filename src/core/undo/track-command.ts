import { join } from 'node:path';
import { t } from '@vscode/l10n';
import type { CommandAction } from '../agent/action';
import { parentsOf, type FileState } from '../conversation/file-change';
import type { FileAccess } from '../files/file-access';
import { listCovered, repositoryOf } from './list-covered';
import { Manifest, sameEntry, tryReadingEntry } from './manifest';
import { movedInBy } from './moved-in';
import { Originals } from './originals';
import type { Recording } from './recording';
import { MAX_CHANGES } from './store';

/** What is held for one command speeds up the next. After this long the memory matters more. */
const HOLD_MILLISECONDS = 5 * 60_000;

/** Ignored paths named in a sentence. */
const NAMED_PATHS = 3;

/** Finds what commands change, by comparing a manifest from before with one from after. */
export class CommandTracker {
  private previous: Originals | undefined;
  private release: NodeJS.Timeout | undefined;

  constructor(private readonly access: Pick<FileAccess, 'workspace' | 'ripgrep'>) {}

  /** Call the result after the command. By then `saved` holds the paths that the user changed meanwhile. */
  async track(
    action: CommandAction,
    saved: ReadonlySet<string>,
    recording: Recording,
  ): Promise<() => Promise<void>> {
    const roots = this.access.workspace.roots.map(({ path }) => path);
    const before = new Manifest(roots);
    await before.cover(await this.list(roots));
    const repositories = new Set([
      ...before.repositories,
      ...roots.flatMap((root) => repositoryOf(root) ?? []),
    ]);
    const heads = headsOf(repositories);
    const originals = await Originals.hold(before, repositories, this.previous);
    this.holdForNext(originals);

    return async () => {
      const after = await before.retake();
      let { changed, ignored } = compare(originals, after);
      if (ignored.length > 0) {
        // A new file looks ignored until it has been listed. Most commands make none.
        await after.cover(await this.list(roots).catch(() => []));
        ({ changed, ignored } = compare(originals, after));
      }

      const savedIn = new Set([...saved].flatMap(parentsOf));
      const byCommand = (path: string) =>
        !savedIn.has(path) && ![path, ...parentsOf(path)].some((one) => saved.has(one));
      await record(changed.filter(byCommand), originals, after, movedInBy(action, before), recording);

      this.noteIgnored(ignored.filter(byCommand), recording);
      noteUnseen(action, before, recording);
      if ([...before.repositories].some((top) => !tryReadingEntry(join(top, '.git')))) {
        recording.note(t('Undo never writes to a .git folder, so it cannot put back what changed there.'));
      }
      if (headsOf(repositories) !== heads)
        recording.note(t('Undo puts back files, not commits or branches.'));
    };
  }

  private async list(roots: string[]): Promise<string[]> {
    return (await Promise.all(roots.map((root) => listCovered(this.access.ripgrep, root)))).flat();
  }

  private holdForNext(originals: Originals): void {
    this.previous = originals;
    clearTimeout(this.release);
    this.release = setTimeout(this.forget, HOLD_MILLISECONDS).unref();
  }

  private readonly forget = () => {
    this.previous = undefined;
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
function compare(originals: Originals, after: Manifest): { changed: string[]; ignored: string[] } {
  const before = originals.manifest;
  const [changed, ignored]: [string[], string[]] = [[], []];

  for (const [path, old] of before.entries) {
    const now = after.entries.get(path);
    if (!now) {
      if (after.lacks(path)) (old.covered ? changed : ignored).push(path);
    } else if (old.kind === 'folder' && now.kind === 'folder') {
      if (!sameEntry(old, now) && !(before.sawInside(path) && after.sawInside(path))) ignored.push(path);
    } else if (!sameEntry(old, now) || (before.isRecent(old) && originals.differs(path))) {
      (old.covered ? changed : ignored).push(path);
    }
  }
  for (const [path, now] of after.entries) {
    if (before.entries.has(path)) continue;
    if (before.lacks(path)) (now.covered ? changed : ignored).push(path);
    else if (before.isRecent(now)) ignored.push(path);
  }
  return { changed: changed.sort(), ignored: ignored.sort() };
}

async function record(
  changed: string[],
  originals: Originals,
  after: Manifest,
  movedIn: ReturnType<typeof movedInBy>,
  recording: Recording,
): Promise<void> {
  const before = originals.manifest;
  // What was there before comes first: it is what could be lost.
  const existed = changed.filter((path) => before.entries.has(path));
  const created = changed.filter((path) => !before.entries.has(path));
  if (changed.length > MAX_CHANGES) recording.noteTooMany();
  const paths = [...existed, ...created].slice(0, MAX_CHANGES);

  const states = new Map<string, FileState>();
  for await (const [path, bytes] of originals.read(paths)) {
    states.set(path, await recording.keep(before.entries.get(path), () => Promise.resolve(bytes)));
  }
  const noCopy = () => Promise.reject(new Error(t('Undo has no copy of some files that a command changed.')));
  for (const path of paths) {
    const [old, now] = [before.entries.get(path), after.entries.get(path)];
    const relinked = old && now?.kind === 'file' && now.links > 1 && now.inode !== old.inode;
    await recording.add({
      path,
      before: states.get(path) ?? (await recording.keep(old, noCopy)),
      after:
        now && movedIn(path, now)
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
