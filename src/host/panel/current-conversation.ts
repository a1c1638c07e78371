import * as vscode from 'vscode';
import type { SessionEvent } from '../../core/session/session';
import type { Session } from '../../core/session/session';
import type { BreadAgent } from '../../core/create-agent';
import { notice } from '../../core/transcript/notices';
import type { Notice } from '../../protocol';
import type { WindowMemory } from './window-memory';

/** Which conversation the panel shows, and the banner over its input. The log is read on first use. */
export class CurrentConversation implements vscode.Disposable {
  private readonly events = new vscode.EventEmitter<SessionEvent>();
  /** The session's events, and `changed` for another session or banner. */
  readonly onEvent = this.events.event;

  private shown: { session: Session; close: () => void } | undefined;
  private notice: Notice | undefined;

  constructor(
    private readonly agent: BreadAgent,
    private readonly memory: WindowMemory,
  ) {}

  get session(): Session {
    return this.shown?.session ?? this.reopen();
  }

  get banner(): Notice | undefined {
    return this.notice;
  }

  /** Reads the log now, ahead of its first use. */
  load(): void {
    if (!this.shown) this.reopen();
  }

  tell(banner: Notice | undefined): void {
    this.notice = banner;
    this.events.fire({ type: 'changed' });
  }

  /** With no id, a new conversation. The panel's own turn is stopped, since nobody would see it. */
  show(id?: string): Session {
    if (this.shown && this.shown.session.conversation.id === id) return this.shown.session;

    const previous = this.shown;
    const session = this.open(id);
    if (previous?.session.turn?.options.face !== 'chat') void previous?.session.stop();
    previous?.close();

    this.memory.write('open-conversation', session.conversation.id);
    this.tell(undefined);
    return session;
  }

  dispose(): void {
    this.shown?.close();
    this.events.dispose();
  }

  private open(id: string | undefined): Session {
    const open = this.agent.sessions.open(id);
    const unsubscribe = open.session.subscribe((event) => this.events.fire(event));
    const close = () => {
      unsubscribe();
      open.release();
    };
    this.shown = { session: open.session, close };
    return open.session;
  }

  private reopen(): Session {
    try {
      const remembered = this.memory.read('open-conversation');
      const session = this.open(remembered || this.agent.history.list()[0]?.id);
      this.memory.write('open-conversation', session.conversation.id);
      return session;
    } catch (error) {
      this.notice = notice('error', (error as Error).message);
      return this.open(undefined);
    }
  }
}
