import type { Draft as Input } from '../../protocol';
import { unlessAborted } from '../agent/abort';
import { compact } from '../agent/compaction';
import { runLoop } from '../agent/loop';
import type { Model } from '../agent/model';
import type { Tool } from '../agent/tool';
import type { Turn, TurnEvent } from '../agent/turn';
import type { Draft, Ending, EntryOf } from '../conversation/entries';
import { lastReplyOf, turnAt } from '../conversation/turns';
import type { Snapshots } from '../undo/snapshots';
import type { Briefer } from './briefing';
import type { MessageQueue, Queued } from './message-queue';
import { loggedChanges } from './turn-changes';
import { endingFor, unrecorded, type TurnResult } from './turn-result';
import { prepareMessage } from './user-message';

/** What a session lends to its turn. */
export interface TurnSetting extends Pick<
  Turn,
  'conversation' | 'signal' | 'maxSteps' | 'permissions' | 'emit' | 'stop' | 'record' | 'claimWorkspace'
> {
  snapshots: Snapshots;
  queue: MessageQueue;
  /** Told of each queued message that has become part of this turn. */
  onJoin(message: Queued): void;
}

/** Starts turns that have these tools. */
export function turnStarter(tools: readonly Tool[], briefer: Briefer) {
  return async (setting: TurnSetting, model: Promise<Model>): Promise<ActiveTurn> => {
    const { conversation, signal, snapshots } = setting;
    const turn: Turn = {
      ...setting,
      tools,
      model: await unlessAborted(model.catch(failingModel), signal),
      emit: (event) => {
        setting.emit(event);
        if (foretellsCommand(event, setting)) snapshots.expectCommand();
      },
      deliverQueued: () => deliverQueued(turn, setting),
      brief: () => briefer.brief(turn),
      track: (action, change, report) =>
        snapshots.track(action, change, report, loggedChanges(turnAt(conversation.branch))),
    };
    return {
      prepareMessage: (input, original) => prepareMessage(turn, input, original),
      run: (opening, id) => run(turn, opening, id),
      compact: () => compact(turn, 'now'),
    };
  };
}

export interface ActiveTurn {
  /** Reads the attachments. Throws, with a message for the user, when the model cannot take it. */
  prepareMessage(input: Input, original?: EntryOf<'user'>): Promise<Draft<EntryOf<'user'>>>;
  /** Records the opening entries, the first under `id`, and runs the loop to its end. Never rejects. */
  run(opening: Draft[], id?: string): Promise<TurnResult>;
  /** False when there was nothing to summarise. */
  compact(): Promise<boolean>;
}

async function run(turn: Turn, opening: Draft[], id: string | undefined): Promise<TurnResult> {
  let ending: Ending;
  try {
    opening.forEach((draft, index) => turn.record(draft, index === 0 ? id : undefined));
    ending = await runLoop(turn);
  } catch (error) {
    ending = endingFor(error, turn.signal);
  }

  try {
    turn.record({ type: 'end', ending });
  } catch (error) {
    ending = endingFor(error, turn.signal);
  }
  return { ending, reply: lastReplyOf(turnAt(turn.conversation.branch)), recorded: true };
}

async function deliverQueued(turn: Turn, setting: TurnSetting): Promise<void> {
  for (let queued; (queued = setting.queue.take());) {
    const message = await prepareMessage(turn, queued.draft).catch((error: unknown) =>
      endingFor(error, turn.signal),
    );
    if ('status' in message) {
      queued.settle(unrecorded(message));
    } else {
      setting.onJoin(queued);
      turn.record({ ...message, queued: true });
    }
  }
}

/** A command is being asked about, or the model is thinking and a rule could let one run unasked. */
function foretellsCommand(event: TurnEvent, turn: Pick<Turn, 'permissions'>): boolean {
  if (event.type === 'approval')
    return event.approval.action.kind === 'command' && !event.approval.closed.aborted;
  if (event.type !== 'request') return false;
  const { trusted, readOnly, allowedCommands } = turn.permissions();
  return trusted && !readOnly && allowedCommands.length > 0;
}

/** With no key, the message is still saved and shown, with the error and Retry under it. */
function failingModel(error: unknown): Model {
  return {
    origin: { endpoint: '', model: '' },
    traits: () => ({ contextWindow: undefined, images: undefined }),
    reply: () => Promise.reject(error as Error),
  };
}
