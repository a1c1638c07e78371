import { newId } from '../conversation/entries';
import type { Approval } from '../turn/activity';
import type { Agent } from '../turn/turn';
import { Session, type SessionEvent } from './session';
import { recordLeftBehind } from './turn-changes';

/** A session that a face has open. It must be released, so that closed conversations cost no memory. */
export interface OpenSession {
  session: Session;
  release(): void;
}

/** The open conversations of one window. The panel and Chat share a session when they show the same one. */
export class Sessions {
  private readonly opened = new Map<string, { session: Session; users: number }>();
  private readonly listeners = new Set<(event: SessionEvent, session: Session) => void>();

  /** `onFault` is told what a listener throws. */
  constructor(
    private readonly agent: Agent,
    private readonly onFault: (error: unknown) => void,
  ) {}

  get all(): Session[] {
    return [...this.opened.values()].map(({ session }) => session);
  }

  /** Hears every session. Returns the function that unsubscribes. */
  subscribe(listener: (event: SessionEvent, session: Session) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** The open question with this id, and whose it is. */
  findApproval(id: string): { session: Session; approval: Approval } | undefined {
    const open = this.all.flatMap(
      (session) => session.turn?.approvals.map((approval) => ({ session, approval })) ?? [],
    );
    return open.find(({ approval }) => approval.id === id);
  }

  /** Throws for a log in a newer format. */
  open(id = newId()): OpenSession {
    const slot = this.opened.get(id) ?? { session: this.create(id), users: 0 };
    if (!slot.session.turn) slot.session.conversation.refresh();
    this.opened.set(id, slot);
    slot.users++;
    return {
      session: slot.session,
      release: () => {
        slot.users--;
        this.closeIfUnused(id);
      },
    };
  }

  async using<T>(id: string, work: (session: Session) => Promise<T> | T): Promise<T> {
    const open = this.open(id);
    try {
      return await work(open.session);
    } finally {
      open.release();
    }
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.all.map((session) => session.stop()));
  }

  async delete(id: string): Promise<void> {
    const session = this.opened.get(id)?.session;
    await session?.stop();
    await this.tellForks(id).catch(this.onFault);
    session?.conversation.discardUnsaved();
    await this.agent.history.delete(id);
    await session?.refresh();
  }

  /** Forks share their files, so what this one undid must stay known to the others when it is gone. */
  private async tellForks(id: string): Promise<void> {
    for (const fork of this.agent.history.open(id).forks) await this.using(fork.id, recordLeftBehind);
  }

  private create(id: string): Session {
    const session = new Session(this.agent.history.open(id), this.agent, this.onFault);
    session.subscribe((event) => {
      for (const listener of this.listeners) listener(event, session);
    });
    session.subscribe((event) => event.type === 'changed' && this.closeIfUnused(id));
    return session;
  }

  /** A session stays while it works, and while it holds entries that the disk refused. */
  private closeIfUnused(id: string) {
    const slot = this.opened.get(id);
    if (!slot || slot.users > 0 || slot.session.turn || slot.session.conversation.hasUnsaved) return;
    this.opened.delete(id);
  }
}
