import { randomBytes } from 'node:crypto';
import type { ModelEvent } from '../agent/model';
import type { ToolCall, Usage } from '../conversation/entries';
import { asCount, isFields, parseLooseJson, type Fields } from '../text/json';
import type { Opaque } from './wire';

export type Piece = Extract<ModelEvent, { text: string }>;

/** A reply while it arrives. Each wire has one that reads its own events. */
export abstract class Draft {
  text = '';
  reasoning = '';
  /** In the wire's own word. */
  finishReason = '';
  /** The stream's last event has come. */
  ended = false;
  usage: Usage | undefined;
  /** What the provider says that the reply cost. */
  billed: number | undefined;

  private readonly tags = new ThinkTags((piece) => this.write(piece));

  constructor(private readonly onPiece: (piece: Piece) => void) {}

  abstract add(event: Fields): void;
  abstract get opaque(): Opaque;
  /** Whether `opaque` has reasoning that holds only after the request that it answered. */
  abstract get signed(): boolean;
  /** With their arguments as they were written. */
  protected abstract get calls(): ToolCall[];

  get cutByLength(): boolean {
    return /^(length|model_length|max_(output_)?tokens|incomplete)$/i.test(this.finishReason);
  }

  /** Releases the text that was held back, and gives the calls. */
  end(): ToolCall[] {
    this.tags.end();
    return this.calls.map(({ id, name, arguments: written, opaque }, index, all) => {
      const blank = written.trim() === '';
      const cut = blank
        ? this.cutByLength && index === all.length - 1
        : (this.cutByLength || !this.finishReason) && !isWhole(written);
      return {
        id: id || `call_${randomBytes(12).toString('hex')}`,
        name,
        arguments: blank && !cut ? '{}' : written,
        ...(cut && { cut }),
        ...(opaque !== undefined && { opaque }),
      };
    });
  }

  protected addText(text: string): void {
    this.tags.push(text);
  }

  protected addReasoning(text: string): void {
    this.write({ type: 'reasoning', text });
  }

  private write(piece: Piece): void {
    if (!piece.text) return;
    this[piece.type] += piece.text;
    this.onPiece(piece);
  }
}

/** Undefined where nothing was counted: some servers then send zeros, and no request is empty. */
export function readUsage(counts: Record<Exclude<keyof Usage, 'cost'>, unknown>): Usage | undefined {
  const input = asCount(counts.input);
  if (!input) return undefined;
  const [cachedInput, cacheWrite] = [asCount(counts.cachedInput), asCount(counts.cacheWrite)];
  return {
    input,
    output: asCount(counts.output) ?? 0,
    ...(cachedInput !== undefined && { cachedInput: Math.min(cachedInput, input) }),
    ...(cacheWrite && { cacheWrite }),
  };
}

/** Models leave raw tabs and line ends in strings. Tools read those, so they are no sign of a cut. */
export function isWhole(written: string): boolean {
  return written.trimEnd().endsWith('}') && isFields(parseLooseJson(written));
}

const OPEN = '<think>';
const CLOSE = '</think>';

/** Turns a `<think>` block that opens a reply into reasoning. Later tags are text: the reply may be about them. */
class ThinkTags {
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
