import type { Conversation } from '../conversation/conversation';
import type { Draft, Entry, EntryOf } from '../conversation/entries';
import type { Action, ChangeAction, CommandAction, Permissions } from './action';
import type { Approval } from './approval';
import type { Model, ModelEvent } from './model';
import type { Tool } from './tool';

/** All that the loop needs of the world. */
export interface Turn {
  readonly conversation: Conversation;
  readonly model: Model;
  readonly tools: readonly Tool[];
  readonly signal: AbortSignal;
  readonly maxSteps: number;

  permissions(): Permissions;
  emit(event: TurnEvent): void;
  stop(): void;
  /** Appends to the log. It throws when the disk refuses, so nothing runs unrecorded. */
  record(draft: Draft, id?: string): Entry;
  /** Records the messages that the user has typed since the last step. */
  deliverQueued(): Promise<void>;
  /** Records what the model should know and has not been told. */
  brief(): Promise<void>;
  /** Waits until no other turn is changing the workspace, and keeps it until this one ends. */
  claimWorkspace(): Promise<void>;
  track<T>(
    action: ChangeAction | CommandAction,
    change: () => Promise<T>,
    report: (tracked: Tracked) => void,
  ): Promise<T>;
}

export type Tracked = Pick<EntryOf<'result'>, 'changes' | 'untracked'>;

export interface PlannedCall {
  id: string;
  tool: string;
  title: string;
  action: Action;
}

export type TurnEvent =
  /** A request leaves. Its reply will be the entry with this id. */
  | { type: 'request'; id: string }
  | ModelEvent
  | { type: 'compacting' }
  | { type: 'call'; call: PlannedCall }
  | { type: 'approval'; approval: Approval }
  /** The approval was answered, or moved to another phase. */
  | { type: 'approvalChanged' }
  | { type: 'output'; text: string };
