import { basename, join } from 'node:path';
import { t } from '@vscode/l10n';
import type { CommandAction } from '../agent/action';
import type { FileAccess } from '../files/editor';
import { repositoryOf } from '../files/paths';
import { CommandChanges, type Save } from './command-changes';
import { Manifest } from './manifest';
import { Originals } from './originals';
import type { Recording } from './recording';
import { tryReadingEntry } from './scan';

/** What is held for one command speeds up the next. After this long the memory matters more. */
const HOLD_MILLISECONDS = 5 * 60_000;

/** Finds what commands change, by comparing a manifest from before with one from after. */
export class CommandTracker {
  private held: { manifest: Manifest; originals: Originals } | undefined;
  private release: NodeJS.Timeout | undefined;

  constructor(private readonly access: Pick<FileAccess, 'workspace' | 'editor' | 'ripgrep'>) {}

  /** Call `finish` after the command. By then `saves` holds what the user wrote meanwhile. */
  async follow(action: CommandAction, saves: readonly Save[], recording: Recording) {
    const { editor, ripgrep } = this.access;
    const unsaved = new Map(editor.unsavedPaths().map((path) => [path, editor.unsavedText(path)]));
    const { repositories, originals } = await this.look();
    const before = originals.manifest;
    const heads = new Map([...repositories].map((top) => [top, headOf(top)]));

    const finish = async () => {
      const after = await before.retake(ripgrep).catch(() => before.retakeUnlisted());
      this.hold(after, originals);
      await new CommandChanges({ action, originals, after, unsaved, saves }, recording).record();

      noteUnseen(action, before, recording);
      if ([...heads].some(([top, head]) => (headOf(top) ?? head) !== head)) {
        recording.note(t('Undo puts back files, not commits or branches.'));
      }
    };
    return { complete: !endangers(action, originals), finish };
  }

  private async look() {
    const { held } = this;
    const { workspace, ripgrep } = this.access;
    const roots = workspace.roots.map(({ path }) => path);
    const manifest = await (held?.manifest.retake(ripgrep, roots) ?? Manifest.take(ripgrep, roots));
    const repositories = new Set([
      ...manifest.scan.repositories.keys(),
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
}

/** One large file must not make every command ask. It matters to one that names it, or that deletes. */
function endangers(
  { command, judgement: { effects, onlyReads } }: CommandAction,
  { missing }: Originals,
): boolean {
  const deletes = effects.includes('deletes') || effects.includes('discards');
  return !onlyReads && missing.some(({ path }) => deletes || command.includes(basename(path)));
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
const headOf = (top: string) => tryReadingEntry(join(top, '.git', 'logs', 'HEAD'))?.size;
