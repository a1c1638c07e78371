import type { ModelEvent } from '../agent/model';

export type Piece = Extract<ModelEvent, { text: string }>;

const OPEN = '<think>';
const CLOSE = '</think>';

/** Turns a `<think>` block that opens a reply into reasoning. Later tags are text: the reply may be about them. */
export class ThinkTags {
  private state: 'before' | 'inside' | 'after' | 'text' = 'before';
  /** What may yet turn out to be part of a tag. */
  private held = '';

  constructor(private readonly emit: (piece: Piece) => void) {}

  push(more: string): void {
    let text = this.held + more;
    this.held = '';

    if (this.state === 'before') {
      const start = text.trimStart();
      if (start.startsWith(OPEN)) [this.state, text] = ['inside', start.slice(OPEN.length)];
      else if (OPEN.startsWith(start)) this.held = text;
      else this.state = 'text';
    }

    if (this.state === 'inside') {
      const close = text.indexOf(CLOSE);
      const end = close >= 0 ? close : startOfPartialClose(text);
      this.emit({ type: 'reasoning', text: text.slice(0, end) });
      if (close >= 0) [this.state, text] = ['after', text.slice(close + CLOSE.length)];
      else this.held = text.slice(end);
    }

    if (this.state === 'after') {
      text = text.trimStart();
      if (text) this.state = 'text';
    }

    if (this.state === 'text') this.emit({ type: 'text', text });
  }

  end(): void {
    this.emit({ type: this.state === 'inside' ? 'reasoning' : 'text', text: this.held });
    this.held = '';
  }
}

function startOfPartialClose(text: string): number {
  const start = text.lastIndexOf('<');
  return start >= 0 && CLOSE.startsWith(text.slice(start)) ? start : text.length;
}
