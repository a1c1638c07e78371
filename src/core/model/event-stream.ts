export interface ServerEvent {
  /** Empty unless the server named it. */
  name: string;
  data: string;
}

/** Splits bytes into server-sent events. The SDK's reader hides `[DONE]` and drops an unfinished last event. */
export class EventStream {
  /** The lines that belong to no event: the whole body, when it is not a stream. */
  stray = '';
  /** Some line has shown that this is a stream. */
  begun = false;

  private readonly decoder = new TextDecoder();
  private line = '';
  private afterReturn = false;
  private name = '';
  private data = '';

  /** How many characters are held back, waiting for their end. */
  get pending(): number {
    return this.line.length + this.data.length + this.stray.length;
  }

  push(bytes: Uint8Array): ServerEvent[] {
    const text = this.decoder.decode(bytes, { stream: true });
    if (!text) return [];
    // A CRLF may be split between two packets.
    const lines = text.slice(this.afterReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
    this.afterReturn = text.endsWith('\r');

    lines[0] = this.line + (lines[0] ?? '');
    this.line = lines.pop() ?? '';
    return lines.flatMap((line) => this.readLine(line));
  }

  /** The last event, if it lacked its blank line. */
  end(): ServerEvent[] {
    return [this.line, ''].flatMap((line) => this.readLine(line));
  }

  private readLine(line: string): ServerEvent[] {
    if (line === '') {
      this.begun ||= this.data !== '';
      const event = { name: this.name, data: this.data.trim() };
      this.name = this.data = '';
      return event.data ? [event] : [];
    }

    if (line.startsWith('data:')) this.data += `${line.slice('data:'.length)}\n`;
    else if (line.startsWith('event:')) this.name = line.slice('event:'.length).trim();
    // Older llama.cpp gives an error a field of its own, and then says [DONE] as if all were well.
    else if (line.startsWith('error:')) return [{ name: 'error', data: line.slice('error:'.length) }];
    else if (!/^(id|retry|):/.test(line)) this.stray += `${line}\n`;
    return [];
  }
}
