import type { HostMessage } from '../../protocol';
import type { Entry } from '../conversation/entries';
import { MAX_CARD_OUTPUT } from '../turn/activity';
import type { Session } from '../session/session';
import { MAX_REPLY, transcriptOf } from './items';

/** A page is this many entries, or fewer if they hold this much text. Opening a conversation draws one. */
const PAGE_ENTRIES = 60;
const PAGE_CHARACTERS = 60_000;
const MAX_PAGES = 5;

/** These go with every update, so they are few and short. */
const RECALLED_MESSAGES = 5;
const MAX_RECALLED_CHARACTERS = 2000;

/** The bounded stretch of a session that the panel shows, and what of it the panel already has. */
export class TranscriptWindow {
  private start = 0;
  /** Undefined while the window reaches the end of the branch, and so grows with it. */
  private end: number | undefined;
  private sent = new Map<string, string>();

  constructor(private readonly session: Session) {
    this.page('latest');
  }

  private get branch() {
    return this.session.conversation.branch;
  }

  page(to: 'earlier' | 'later' | 'latest'): void {
    const { length } = this.branch;
    if (to === 'latest') {
      [this.start, this.end] = [this.walk(length, -1), undefined];
      return;
    }

    if (to === 'earlier') this.start = this.walk(this.start, -1);
    const end =
      to === 'earlier'
        ? Math.min(this.end ?? length, this.walk(this.start, MAX_PAGES))
        : this.walk(this.end ?? length, 1);
    this.end = end < length ? end : undefined;
  }

  /** The message that brings the panel up to date. */
  update(): Extract<HostMessage, { type: 'transcript' }> {
    const { conversation, turn: live } = this.session;
    const { length } = this.branch;
    if (this.end !== undefined && this.end >= length) this.page('latest');

    const end = this.end ?? length;
    // A rewind may have left little or nothing of the stretch.
    this.start = Math.min(Math.max(this.start, this.walk(end, -MAX_PAGES - 1)), this.walk(end, -1));

    const items = transcriptOf(conversation, live, this.start, end);
    const before = this.sent;
    this.sent = new Map(items.map((item) => [item.id, JSON.stringify(item)]));
    return {
      type: 'transcript',
      conversation: conversation.id,
      order: [...this.sent.keys()],
      changed: items.filter(({ id }) => before.get(id) !== this.sent.get(id)),
      earlier: this.start > 0,
      later: end < length,
      saidEarlier: this.saidEarlier(),
    };
  }

  /** Notes that the panel's copy of an item is about to be added to. False if the panel has none. */
  touch(id: string): boolean {
    if (!this.sent.has(id)) return false;
    this.sent.set(id, '');
    return true;
  }

  private saidEarlier(): string[] {
    const said: string[] = [];
    for (let index = this.start - 1; index >= 0 && said.length < RECALLED_MESSAGES; index--) {
      const entry = this.branch[index];
      if (entry?.type === 'user' && entry.text.length <= MAX_RECALLED_CHARACTERS) said.unshift(entry.text);
    }
    return said;
  }

  /** The index that lies this many pages on from another, or back if `pages` is negative. */
  private walk(index: number, pages: number): number {
    const step = Math.sign(pages);
    for (let page = 0; page < Math.abs(pages); page++) {
      for (let count = 0, size = 0; count < PAGE_ENTRIES && size < PAGE_CHARACTERS; count++) {
        const entry = this.branch[step > 0 ? index : index - 1];
        if (!entry) return index;
        size += weightOf(entry);
        index += step;
      }
    }
    return index;
  }
}

function weightOf(entry: Entry): number {
  if (entry.type === 'result') return Math.min(entry.text.length, MAX_CARD_OUTPUT) / 4;
  return entry.type === 'user' || entry.type === 'assistant' ? Math.min(entry.text.length, MAX_REPLY) : 0;
}
