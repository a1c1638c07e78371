import { join } from 'node:path';
import { t } from '@vscode/l10n';
import type { ChangeAction, CommandAction } from '../agent/action';
import type { Tracked } from '../agent/tool';
import type { Conversation } from '../conversation/conversation';
import type { Direction } from '../conversation/entries';
import type { FileChange, FileState } from '../conversation/file-change';
import type { Editor } from '../files/editor';
import type { Workspace } from '../files/workspace';
import { Displaced } from './displaced';
import { Recording } from './recording';
import { Restore, type OnConflict, type Restored } from './restore';
import { Saves } from './saves';
import { Store } from './store';
import { textOf } from './texts';
import { CommandTracker } from './track-command';
import { trackEdit } from './track-edit';

export interface SnapshotOptions {
  workspace: Workspace;
  editor: Editor;
  /** A window has one, so that what it holds serves every conversation. */
  commands: CommandTracker;
  followCommands: () => boolean;
  /** Tells of each file or folder that the user saves, creates, renames or deletes in the editor. */
  watchSaves?: (listener: (path: string) => void) => { dispose(): void };
  /** The most that the store holds, in bytes. */
  capacity?: number;
}

export type UndoPorts = Omit<SnapshotOptions, 'commands'> & { ripgrep: string | undefined };

/** Gives each conversation of a window its Snapshots. They share what is held of the workspace for commands. */
export function createUndo(ports: UndoPorts): (conversation: Conversation) => Snapshots {
  const options = { ...ports, commands: new CommandTracker(ports) };
  const made = new WeakMap<Conversation, Snapshots>();
  return (conversation) => {
    const snapshots = made.get(conversation) ?? new Snapshots(conversation.folder, options);
    made.set(conversation, snapshots);
    return snapshots;
  };
}

/** What one conversation changed, and the means to put it back. All that lasts is in `folder` and the log. */
export class Snapshots {
  private readonly store: Store;
  private readonly displaced: Displaced;

  constructor(
    folder: string,
    private readonly options: SnapshotOptions,
  ) {
    this.store = new Store(join(folder, 'contents'), options.capacity);
    this.displaced = new Displaced(join(folder, 'displaced'), this.store);
  }

  /** Whether all that it does could be put back. */
  covers(action: ChangeAction | CommandAction): Promise<boolean> {
    return Promise.resolve(action.kind === 'change' || (!action.background && this.options.followCommands()));
  }

  /**
   * Starts to follow what is about to happen. A failure to follow never throws, and leaves it not `complete`.
   * `earlier` holds the turn's changes so far, so that lines are counted from the turn's start.
   */
  async follow(
    action: ChangeAction | CommandAction,
    earlier: readonly FileChange[] = [],
  ): Promise<{ complete: boolean; finish(): Promise<Tracked> }> {
    const recording = new Recording(this.store, this.options.workspace, earlier);
    const noteFailure = (error: unknown) =>
      recording.note(t('Undo could not follow some changes: {0}', (error as Error).message));
    const saves = new Saves();
    const watching =
      action.kind === 'command' ? this.options.watchSaves?.((path) => saves.add(path)) : undefined;

    const finish = await this.begin(action, saves, recording).catch(noteFailure);
    return {
      complete: finish !== undefined,
      async finish() {
        await finish?.().catch(noteFailure);
        watching?.dispose();
        return recording.tracked;
      },
    };
  }

  /** Takes a turn's changes as logged, or netted. Nothing is written until every conflict is answered. */
  restore(changes: readonly FileChange[], direction: Direction, onConflict: OnConflict): Promise<Restored> {
    const { workspace, editor } = this.options;
    const parts = { workspace, editor, store: this.store, displaced: this.displaced };
    return new Restore(parts, direction).run(changes, onConflict);
  }

  /** Throws if a copy is missing, as it is for an imported conversation. */
  async texts({ path, before, after }: FileChange): Promise<{ before: string; after: string }> {
    const encoding = this.options.editor.encoding(path);
    const text = (state: FileState) => textOf(state, (hash) => this.store.read(hash), encoding);
    return { before: await text(before), after: await text(after) };
  }

  private async begin(action: ChangeAction | CommandAction, saves: Saves, recording: Recording) {
    if (action.kind === 'change') {
      const finishes: (() => Promise<void>)[] = [];
      for (const file of action.files) finishes.push(await trackEdit(file, this.options.editor, recording));
      return async () => {
        for (const finish of finishes) await finish();
      };
    }

    if (action.background) recording.note(t('Undo does not cover what a background job changes.'));
    else if (this.options.followCommands()) return this.options.commands.track(action, saves, recording);
    else recording.note(t('Undo does not cover commands, because the setting bread.undo.commands is off.'));
    return undefined;
  }
}
