import { join } from 'node:path';
import { t } from '@vscode/l10n';
import type { CommandAction } from '../agent/action';
import { parentsOf } from '../conversation/file-change';
import type { FileAccess } from '../files/file-access';
import { compare, record } from './command-changes';
import { repositoryOf } from './coverage';
import { tryReadingEntry } from './disk-entry';
import { Manifest } from './manifest';
import { Moves } from './moves';
import { Originals } from './originals';
import type { Recording } from './recording';
import type { Saves } from './saves';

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

  /** Call the result after the command. By then `saves` holds what the user changed meanwhile. */
  async track(action: CommandAction, saves: Saves, recording: Recording): Promise<() => Promise<void>> {
    await this.warming;
    const { repositories, originals } = await this.look();
    const before = originals.manifest;
    const heads = headsOf(repositories);

    return async () => {
      const after = await before.retake(this.access.ripgrep).catch(() => before.retakeUnlisted());
      this.hold(after, originals);
      const { changed, ignored } = compare(originals, after);

      await record(saves.leaveOut(changed), originals, new Moves(action, before), recording);

      this.noteIgnored(
        saves.leaveOut(ignored).map(({ path }) => path),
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
    const {
      held,
      access: { workspace, ripgrep },
    } = this;
    const roots = workspace.roots.map(({ path }) => path);
    const manifest = await (held?.manifest.retake(ripgrep, roots) ?? Manifest.take(ripgrep, roots));
    const repositories = new Set([
      ...manifest.scan.repositories,
      ...roots.flatMap((root) => repositoryOf(root) ?? []),
    ]);
    const originals = await Originals.hold(manifest, repositories, held?.originals);
    this.hold(manifest, originals);
    return { repositories, originals };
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
