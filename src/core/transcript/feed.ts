import type { HostMessage } from '../../protocol';
import type { Session, SessionEvent } from '../session/session';
import { MAX_REPLY } from './items';
import { TranscriptWindow } from './window';

type Append = Extract<HostMessage, { type: 'append' }>;

/** About two frames. Chunks that come faster are sent together. */
const BATCH_MS = 30;

/** Turns a session's events into few, small messages for the panel. A chunk costs the same in any conversation. */
export class Feed {
  private readonly window: TranscriptWindow;
  private appends: Append[] = [];
  private stale = true;
  private timer: NodeJS.Timeout | undefined;

  /** `onRedraw` is called whenever more than streamed text has changed. */
  constructor(
    readonly session: Session,
    private readonly post: (message: HostMessage) => void,
    private readonly onRedraw: () => void,
  ) {
    this.window = new TranscriptWindow(session);
    this.flush();
  }

  take(event: SessionEvent): void {
    const append = this.appendFor(event);
    const last = this.appends.at(-1);

    if (!append) this.stale = true;
    else if (last?.id === append.id && last.field === append.field) last.text += append.text;
    else this.appends.push(append);
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  page(to: 'earlier' | 'later' | 'latest'): void {
    this.window.page(to);
    this.stale = true;
    this.flush();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  /** Undefined when the event does more than add to an item. The first words of a reply change its status. */
  private appendFor(event: SessionEvent): Append | undefined {
    const activity = this.session.turn?.activity;
    if (event.type === 'output' && event.call.output !== event.text) {
      return { type: 'append', id: event.call.id, field: 'output', text: event.text };
    }
    if ((event.type !== 'text' && event.type !== 'reasoning') || activity?.kind !== 'replying')
      return undefined;

    const before = activity[event.type].length - event.text.length;
    const text = before < MAX_REPLY ? event.text : '';
    return before > 0 ? { type: 'append', id: activity.id, field: event.type, text } : undefined;
  }

  private flush() {
    const appends = this.appends.filter(({ id, text }) => text && this.window.touch(id));
    clearTimeout(this.timer);
    [this.appends, this.timer] = [[], undefined];

    if (this.stale) {
      this.stale = false;
      this.post(this.window.update());
      this.onRedraw();
    } else {
      for (const append of appends) this.post(append);
    }
  }
}
