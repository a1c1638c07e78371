import { unlessAborted } from '../agent/abort';
import type { Action } from '../agent/action';
import type { Permissions, Question } from '../agent/gate';
import type { Input } from '../agent/input';
import type { Model } from '../agent/model';
import type { Rules } from '../agent/rules';
import type { Briefer, Tool } from '../agent/tool';
import type { Conversation } from '../conversation/conversation';
import { newId, type Attachment, type Draft, type Entry } from '../conversation/entries';
import type { History } from '../conversation/history';
import type { Workspace } from '../files/workspace';
import type { Snapshots } from '../undo/snapshots';
import {
  advance,
  type Activity,
  type Answer,
  type Approval,
  type RunningCall,
  type TurnEvent,
} from './activity';
import { budgetOf } from './budget';

/** What every turn of a window works with. `createAgent` builds it. */
export interface Agent {
  workspace: Workspace;
  history: History;
  rules: Rules;
  instructions: string;
  /** What the model is told, besides what its tools tell it. */
  briefers: readonly Briefer[];
  lease: WorkspaceLease;
  /** The tools that suit a window of this many tokens. */
  tools(contextWindow: number | undefined): readonly Tool[];
  /** What a message attaches if it starts with the "/name" of a skill. */
  invokeSkill(text: string): Promise<Attachment | undefined>;
  snapshots(conversation: Conversation): Snapshots;
  model(): Promise<Model>;
  permissions(conversation: Conversation): Permissions;
  maxSteps(): number;
}

export interface TurnOptions {
  /** The panel, unless given. */
  face?: 'chat';
  /** In place of the model that the user set up. */
  model?: () => Promise<Model>;
}

/** One stretch of work in a conversation, under one signal. It holds all that is not in the log yet. */
export class Turn {
  readonly since = Date.now();
  activity: Activity = { kind: 'working' };
  /** The calls that wait or run. There are several while reads run side by side. */
  readonly calls = new Set<RunningCall>();
  /** The message that starts the turn, until it is in the log. */
  sending: { id: string; input: Input } | undefined;
  /** As of the latest `chooseModel`. */
  model = unavailable(new Error('No model has been chosen.'));

  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor(
    readonly agent: Agent,
    readonly conversation: Conversation,
    readonly options: TurnOptions,
    private readonly onEvent: (event: TurnEvent) => void,
  ) {}

  get tools(): readonly Tool[] {
    return this.agent.tools(this.model.traits().contextWindow);
  }

  get budget() {
    return budgetOf(this.model.traits().contextWindow);
  }

  /** The questions that are open. */
  get approvals(): Approval[] {
    return [...this.calls].flatMap((call) => call.approval ?? []);
  }

  stop(): void {
    this.controller.abort();
  }

  emit(event: TurnEvent): void {
    this.activity = advance(this.activity, event);
    this.onEvent(event);
  }

  /** Called before each step, so that the model on show is the one that is asked. */
  async chooseModel(): Promise<void> {
    const chosen = this.options.model?.() ?? this.agent.model();
    this.model = await unlessAborted(chosen.catch(unavailable), this.signal);
  }

  /** Throws when the disk refuses, so that nothing runs unrecorded. The entry is still shown. */
  record(draft: Draft, id = newId()): Entry {
    try {
      return this.conversation.append(draft, id);
    } finally {
      const entry = this.conversation.get(id);
      this.sending = undefined;
      if (entry) this.emit({ type: 'entry', entry });
    }
  }

  /** Puts a question to every face, and waits. Stopping the turn answers it with `stop`. */
  ask(call: RunningCall, action: Action, question: Question, isNeeded: () => boolean): Promise<Answer> {
    return new Promise((resolve) => {
      const closed = new AbortController();
      const approval: Approval = {
        ...question,
        id: newId(),
        title: call.title,
        action,
        closed: closed.signal,
        phase: action.kind === 'change' ? 'card' : 'dialog',
        setPhase: (phase) => {
          approval.phase = phase;
          this.emit({ type: 'approvalChanged', approval });
        },
        reconsider: () => {
          if (!isNeeded()) approval.answer({ choice: 'moot' });
        },
        answer: (answer) => {
          if (closed.signal.aborted) return;
          closed.abort();
          call.approval = undefined;
          resolve(answer);
          this.emit({ type: 'approvalChanged', approval });
        },
      };

      this.signal.throwIfAborted();
      this.signal.addEventListener('abort', () => approval.answer({ choice: 'stop' }), {
        signal: closed.signal,
      });
      call.approval = approval;
      this.emit({ type: 'approval', approval });
    });
  }

  /** Waits until no other turn is changing the workspace, and keeps it until this one ends. */
  async claimWorkspace(): Promise<void> {
    await this.agent.lease.claim(this);
    if (this.activity.kind === 'waiting') this.emit({ type: 'working' });
  }
}

/** Lets one turn at a time change the workspace, so that Undo knows whose change is whose. */
export class WorkspaceLease {
  private held: { by: Turn; released: Promise<void>; release: () => void } | undefined;

  async claim(turn: Turn): Promise<void> {
    while (this.held && this.held.by !== turn) {
      turn.emit({ type: 'waiting' });
      await unlessAborted(this.held.released, turn.signal);
    }

    let release = () => undefined as unknown;
    const released = new Promise<void>((resolve) => (release = resolve));
    this.held ??= { by: turn, released, release };
  }

  release(turn: Turn): void {
    if (this.held?.by !== turn) return;
    this.held.release();
    this.held = undefined;
  }
}

/** With no key, the message is still saved and shown, with the error and its remedy under it. */
function unavailable(error: unknown): Model {
  return {
    origin: { endpoint: '', model: '' },
    traits: () => ({ contextWindow: undefined, images: undefined }),
    reply: () => Promise.reject(error as Error),
  };
}
