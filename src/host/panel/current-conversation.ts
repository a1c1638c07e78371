import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { SessionEvent } from '../../core/session/activity';
import { notice } from '../../core/session/notices';
import type { Session } from '../../core/session/session';
import type { Sessions } from '../../core/session/sessions';
import type { Notice } from '../../protocol';

/** Which conversation the panel shows, and the banner over its input. The log is read on first use. */
export class CurrentConversation implements vscode.Disposable {
  private readonly events = new vscode.EventEmitter<SessionEvent>();
  /** The session's events, and `changed` for another session or banner. */
  readonly onEvent = this.events.event;

  private shown: { session: Session; close: () => void } | undefined;
  private notice: Notice | undefined;

  /** `memory` is a file of this window's own. Unlike `workspaceState`, it is written at once. */
  constructor(
    private readonly sessions: Sessions,
    private readonly memory: string,
  ) {}

  get session(): Session {
    return this.shown?.session ?? this.reopen();
  }

  get banner(): Notice | undefined {
    return this.notice;
  }

  tell(banner: Notice | undefined): void {
    this.notice = banner;
    this.events.fire({ type: 'changed' });
  }

  /** With no id, a new conversation. The turn that was running is stopped, since nobody would see it. */
  show(id?: string): Session {
    if (this.shown && this.shown.session.conversation.id === id) return this.shown.session;

    const previous = this.shown;
    const session = this.open(id);
    void previous?.session.stop();
    previous?.close();

    this.remember(session.conversation.id);
    this.tell(undefined);
    return session;
  }

  dispose(): void {
    this.shown?.close();
    this.events.dispose();
  }

  private open(id: string | undefined): Session {
    const open = this.sessions.open(id);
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
      const remembered = fs.existsSync(this.memory) ? fs.readFileSync(this.memory, 'utf8') : '';
      const session = this.open(remembered || this.sessions.services.history.list()[0]?.id);
      this.remember(session.conversation.id);
      return session;
    } catch (error) {
      this.notice = notice('error', (error as Error).message);
      return this.open(undefined);
    }
  }

  private remember(id: string) {
    try {
      fs.mkdirSync(path.dirname(this.memory), { recursive: true });
      fs.writeFileSync(this.memory, id);
    } catch {
      // The window then reopens on the newest conversation. A full disk is reported by the log.
    }
  }
}
