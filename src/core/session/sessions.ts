import { newId } from '../conversation/entries';
import type { SessionEvent } from './activity';
import type { Services } from './services';
import { Session } from './session';
import { WorkspaceLease } from './workspace-lease';

/** A session that a face has open. It must be released, so that closed conversations cost no memory. */
export interface OpenSession {
  session: Session;
  release(): void;
}

/** The open conversations of one window. The panel and Chat share a session when they show the same one. */
export class Sessions {
  private readonly opened = new Map<string, { session: Session; users: number }>();
  private readonly acceptingEdits = new Set<string>();
  private readonly shared;

  constructor(
    readonly services: Services,
    private readonly onEvent: (event: SessionEvent, session: Session) => void,
  ) {
    this.shared = { ...services, lease: new WorkspaceLease() };
  }

  get all(): Session[] {
    return [...this.opened.values()].map(({ session }) => session);
  }

  /** Throws for a log in a newer format. */
  open(id = newId()): OpenSession {
    const slot = this.opened.get(id) ?? { session: this.create(id), users: 0 };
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
    session?.conversation.discardUnsaved();
    await this.services.history.delete(id);
    await session?.refresh();
  }

  private create(id: string): Session {
    const session = new Session(this.services.history.open(id), this.shared);
    session.acceptsEdits = this.acceptingEdits.has(id);
    session.subscribe((event) => {
      this.onEvent(event, session);
      if (event.type === 'changed') this.closeIfUnused(id);
    });
    return session;
  }

  /** A session stays while it works, and while it holds entries that the disk refused. */
  private closeIfUnused(id: string) {
    const slot = this.opened.get(id);
    if (!slot || slot.users > 0 || slot.session.live || slot.session.conversation.hasUnsaved) return;
    this.acceptingEdits[slot.session.acceptsEdits ? 'add' : 'delete'](id);
    this.opened.delete(id);
  }
}
