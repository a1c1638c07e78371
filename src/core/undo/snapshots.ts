import { t } from '@vscode/l10n';
import type { ChangeAction, CommandAction } from '../agent/action';
import type { Tracked } from '../agent/tool';
import type { Conversation } from '../conversation/conversation';
import type { Direction } from '../conversation/entries';
import type { FileChange } from '../conversation/file-change';
import type { FileAccess } from '../files/editor';
import { ChangedFile } from './changed-file';
import { readSave, type Save } from './command-changes';
import { canKeep, followChange, Recording } from './recording';
import { Restore, type OnConflict, type Request } from './restore';
import { MAX_FILE_BYTES, Store } from './store';
import type { Work } from './timeline';
import { CommandTracker } from './track-command';

export interface UndoPorts extends Pick<FileAccess, 'workspace' | 'editor' | 'ripgrep'> {
  followCommands: () => boolean;
  /** Tells of each file or folder that the user saves, creates, renames or deletes in the editor. */
  watchSaves: (listener: (path: string, phase: Save['phase']) => void) => { dispose(): void };
}

interface Following<T> {
  /** False if it has turned out that not everything can be kept. */
  complete: boolean;
  finish(): Promise<T>;
}

/** Gives each conversation of a window its Snapshots. They share what is held of the workspace for commands. */
export function createUndo(ports: UndoPorts): (conversation: Conversation) => Snapshots {
  const options = { ...ports, commands: new CommandTracker(ports) };
  const made = new WeakMap<Conversation, Snapshots>();
  return (conversation) => {
    const snapshots = made.get(conversation) ?? new Snapshots(conversation, options);
    made.set(conversation, snapshots);
    return snapshots;
  };
}

/** Keeps what one conversation changes, and puts it back. All that lasts is in the store and the log. */
export class Snapshots {
  private readonly store: Store;

  constructor(
    private readonly conversation: Conversation,
    private readonly options: UndoPorts & { commands: CommandTracker },
  ) {
    this.store = new Store(conversation);
  }

  /** Whether all that it does could be put back, as far as can be told without copying anything. */
  async covers(action: ChangeAction | CommandAction): Promise<boolean> {
    const room = await this.store.room();
    if (action.kind === 'change') return canKeep(action, room);

    const { followCommands, ripgrep } = this.options;
    const follows = followCommands() && ripgrep !== undefined && room >= MAX_FILE_BYTES;
    return follows && !action.background && !action.folder.outside;
  }

  /**
   * Starts to follow what is about to happen. A failure to follow never throws, and leaves it not `complete`.
   * `earlier` holds the turn's changes so far, so that lines are counted from the turn's start.
   */
  async follow(
    action: ChangeAction | CommandAction,
    earlier: readonly FileChange[],
  ): Promise<Following<Tracked>> {
    const recording = new Recording(this.store, this.options.workspace, earlier);
    const noteFailure = (error: unknown) =>
      recording.note(t('Undo could not follow some changes: {0}', (error as Error).message));
    const saves: Save[] = [];
    const watching =
      action.kind === 'command'
        ? this.options.watchSaves((path, phase) => saves.push(readSave(path, phase)))
        : undefined;

    const following = await this.begin(action, saves, recording).catch(noteFailure);
    return {
      complete: recording.complete && following?.complete === true,
      async finish() {
        await following?.finish().catch(noteFailure);
        watching?.dispose();
        return recording.tracked;
      },
    };
  }

  file(work: Work): ChangedFile {
    return new ChangedFile(work, {
      conversation: this.conversation,
      editor: this.options.editor,
      store: this.store,
    });
  }

  /** Nothing is written until every conflict is answered. Undefined if the user cancels at one. */
  restore(requests: readonly Request[], direction: Direction, onConflict: OnConflict) {
    return new Restore({ ...this.options, store: this.store }, direction, onConflict).run(requests);
  }

  private async begin(
    action: ChangeAction | CommandAction,
    saves: readonly Save[],
    recording: Recording,
  ): Promise<Following<void> | undefined> {
    const { editor, commands, followCommands } = this.options;
    if (action.kind === 'change')
      return { complete: true, finish: await followChange(action, editor, recording) };

    if (action.background) recording.note(t('Undo does not cover what a background job changes.'));
    else if (followCommands()) return commands.follow(action, saves, recording);
    else recording.note(t('Undo does not cover commands, because the setting bread.undo.commands is off.'));
    return undefined;
  }
}
