import { t } from '@vscode/l10n';
import type { Draft as Input } from '../../protocol';
import type { Model } from '../agent/model';
import type { Conversation } from '../conversation/conversation';
import { newId, type Direction, type Draft, type Entry, type EntryOf } from '../conversation/entries';
import type { FileChange } from '../conversation/file-change';
import type { OnConflict } from '../undo/restore';
import type { Snapshots } from '../undo/snapshots';
import type { ActiveTurn, TurnSetting } from './active-turn';
import { advance, type Activity, type SessionEvent } from './activity';
import { MessageQueue, type Queued } from './message-queue';
import type { Services } from './services';
import { restoresLeftBehind } from './turn-changes';
import { endingFor, unrecorded, type TurnResult } from './turn-result';
import type { WorkspaceLease } from './workspace-lease';

export interface TurnOptions {
  /** The panel, unless given. */
  face?: 'chat';
  /** In place of the model that the user set up. */
  model?: () => Promise<Model>;
  /** Starts a new branch after this entry, or from the very beginning if null. */
  after?: string | null;
  /** The message that this one is an edit or a retry of. Its attachments go again, as they were. */
  original?: EntryOf<'user'>;
}

export interface Live extends Pick<TurnOptions, 'face'> {
  since: number;
  activity: Activity;
  /** The message that starts the turn, until it is in the log. */
  sending?: { id: string; input: Input };
}

/** One open conversation. It does one thing at a time, and tells every face what happens. */
export class Session {
  readonly queue = new MessageQueue(() => this.emit({ type: 'changed' }));

  /** The user chose Accept All in This Conversation. */
  acceptsEdits = false;

  private readonly listeners = new Set<(event: SessionEvent) => void>();
  private running: (Live & { controller: AbortController; joined: Queued[] }) | undefined;
  private undoData: Promise<Snapshots> | undefined;
  private finished: Promise<unknown> = Promise.resolve();

  constructor(
    readonly conversation: Conversation,
    private readonly services: Services & { lease: WorkspaceLease },
  ) {}

  get live(): Live | undefined {
    return this.running;
  }

  snapshots(): Promise<Snapshots> {
    return (this.undoData ??= this.services
      .toolbox()
      .then((toolbox) => toolbox.snapshots(this.conversation.folder)));
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: (event: SessionEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves when the turn ends, and never rejects. During a turn, the message joins it at its next step. */
  send(input: Input, { face, model, after, original }: TurnOptions = {}): Promise<TurnResult> {
    if (this.running) return this.queue.add(input);

    const sending = { id: newId(), input };
    return this.operate({ face, sending }, async (signal) => {
      const before = this.conversation.branch;
      const turn = await this.startTurn(signal, model);
      if (after !== undefined) this.conversation.rewind(after);

      const message = await turn.prepareMessage(input, original).catch((error: unknown) => {
        this.conversation.rewind(before.at(-1)?.id ?? null);
        throw error;
      });
      return turn.run(
        [{ ...message, face }, ...restoresLeftBehind(before, this.conversation.branch)],
        sending.id,
      );
    });
  }

  /** Goes on with the last turn, after a failure, a pause, Stop or a crash. */
  resume({ face, model }: TurnOptions = {}): Promise<TurnResult> {
    return this.operate({ face }, async (signal) => {
      if (this.conversation.branch.length === 0) throw new Error(t('There is nothing to continue yet.'));
      const turn = await this.startTurn(signal, model);
      return turn.run([{ type: 'resume' }]);
    });
  }

  compact({ face, model }: TurnOptions = {}): Promise<TurnResult> {
    return this.operate({ face }, async (signal) => {
      const turn = await this.startTurn(signal, model);
      return { ending: { status: 'done' }, reply: '', recorded: await turn.compact() };
    });
  }

  /** Undoes or redoes a turn's changes, and tells the model. `reply` names the files that it could not do. */
  restore(turn: string, changes: FileChange[], direction: Direction, onConflict: OnConflict) {
    return this.operate({}, async (signal) => {
      await this.claimWorkspace(signal);
      const snapshots = await this.snapshots();
      const { restored, failed } = await snapshots.restore(changes, direction, onConflict);

      const files = restored.map(({ path, label }) => ({ path, label }));
      if (files.length > 0) this.record({ type: 'restore', direction, turn, files });
      const reply = failed.map(({ label, reason }) => `${label}: ${reason}`).join('\n');
      return { ending: { status: 'done' }, reply, recorded: files.length > 0 };
    });
  }

  /** Resolves once the turn has wound down. Queued messages go back to their senders. */
  async stop(): Promise<void> {
    this.running?.controller.abort();
    await this.finished;
  }

  /** Shows the newest branch through this entry. */
  switchTo(id: string): void {
    if (this.running) return;
    this.conversation.switchTo(id);
    this.emit({ type: 'changed' });
  }

  /** Takes in what another window wrote, and saves what a full disk refused. */
  async refresh(): Promise<void> {
    if (this.running) return;
    if (this.conversation.hasUnsaved) await this.conversation.write(() => undefined).catch(() => undefined);
    this.conversation.refresh();
    this.emit({ type: 'changed' });
  }

  /** Runs `work` as the conversation's one writer, under one signal, and then sees to the queue. */
  private operate(
    origin: Pick<Live, 'face' | 'sending'>,
    work: (signal: AbortSignal) => Promise<TurnResult>,
  ): Promise<TurnResult> {
    if (this.running) {
      const message = t('Bread Agent is still working. Wait for it, or stop it first.');
      return Promise.resolve(unrecorded({ status: 'failed', kind: 'other', message }));
    }

    const controller = new AbortController();
    const { signal } = controller;
    const joined: Queued[] = [];
    this.running = { since: Date.now(), activity: { kind: 'working' }, ...origin, controller, joined };
    this.emit({ type: 'changed' });

    const finished = this.conversation
      .write(() => work(signal))
      .catch((error: unknown) => unrecorded(endingFor(error, signal)))
      .then((result) => {
        this.running = undefined;
        this.services.lease.release(signal);
        for (const message of joined) message.settle(result);

        if (signal.aborted || result.ending.status === 'failed') this.queue.takeAllBack();
        const next = this.queue.take();
        next?.settle(this.send(next.draft));
        this.emit({ type: 'changed' });
        return result;
      });
    this.finished = finished;
    return finished;
  }

  private async startTurn(signal: AbortSignal, model = () => this.services.model()): Promise<ActiveTurn> {
    const { conversation, queue, services } = this;
    const [toolbox, snapshots] = await Promise.all([services.toolbox(), this.snapshots()]);
    const setting: TurnSetting = {
      conversation,
      signal,
      snapshots,
      queue,
      maxSteps: services.maxSteps(),
      permissions: () => {
        const permissions = services.permissions(conversation.id);
        return { ...permissions, autoEdits: permissions.autoEdits || this.acceptsEdits };
      },
      emit: (event) => this.emit(event),
      stop: () => void this.stop(),
      record: (draft, id) => this.record(draft, id),
      claimWorkspace: () => this.claimWorkspace(signal),
      onJoin: (message) => this.running?.joined.push(message),
    };
    return toolbox.startTurn(setting, model());
  }

  private claimWorkspace(signal: AbortSignal) {
    return this.services.lease.claim(signal, () => this.emit({ type: 'waiting' }));
  }

  /** An entry that the disk refused is still shown. */
  private record(draft: Draft, id = newId()): Entry {
    try {
      return this.conversation.append(draft, id);
    } finally {
      const entry = this.conversation.get(id);
      if (this.running) this.running.sending = undefined;
      if (entry) this.emit({ type: 'entry', entry });
    }
  }

  private emit(event: SessionEvent) {
    if (this.running) this.running.activity = advance(this.running.activity, event);
    for (const listener of this.listeners) listener(event);
  }
}
