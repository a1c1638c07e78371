import * as vscode from 'vscode';
import type { TerminalRun, TerminalView } from '../../core/shell/terminal';
import { coloursOnly, visibleText } from '../../core/shell/terminal-text';

const CTRL_C = '\x03';
const RESET = '\x1b[0m';
const bold = (text: string) => `\x1b[1m${text}${RESET}`;
const dim = (text: string) => `\x1b[2m${text}${RESET}`;

/** Writes that wait for the terminal to open. Older ones would have scrolled out of it anyway. */
const MAX_WAITING_WRITES = 50;

/** A terminal that only shows commands. It has no shell, and all input but Ctrl+C is ignored. */
export class OutputTerminal {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly runs = new Set<TerminalRun>();
  private readonly terminal: vscode.Terminal;
  /** VS Code drops what is written before it opens the terminal. */
  private waiting: string[] | undefined = [];
  private atLineStart = true;

  constructor(name: string, onClose: () => void) {
    this.terminal = vscode.window.createTerminal({
      name,
      iconPath: new vscode.ThemeIcon('sparkle'),
      isTransient: true,
      pty: {
        onDidWrite: this.written.event,
        open: () => {
          this.written.fire(this.waiting?.join('') ?? '');
          this.waiting = undefined;
        },
        handleInput: (input: string) => {
          if (input.includes(CTRL_C)) this.interrupt();
        },
        close: () => {
          this.interrupt();
          onClose();
        },
      },
    });
  }

  get idle(): boolean {
    return this.runs.size === 0;
  }

  begin(run: TerminalRun): TerminalView {
    this.runs.add(run);
    this.terminal.show(true);
    const prompt = run.folder === '.' ? '$' : `${visibleText(run.folder)} $`;
    this.writeLine(`${dim(prompt)} ${bold(visibleText(run.command))}`);
    return {
      write: (output) => this.write(coloursOnly(output)),
      end: (result) => {
        this.runs.delete(run);
        this.writeLine(`${dim(`[${result}]`)}\r\n`);
      },
    };
  }

  dispose(): void {
    this.terminal.dispose();
    this.written.dispose();
  }

  private interrupt(): void {
    for (const run of this.runs) run.interrupt();
  }

  /** Starts on a fresh line, in plain colours, whatever the output left behind. */
  private writeLine(text: string): void {
    this.write(`${RESET}${this.atLineStart ? '' : '\r\n'}${text}\r\n`);
  }

  private write(text: string): void {
    if (!text) return;
    this.atLineStart = text.endsWith('\n');
    if (this.waiting) this.waiting = [...this.waiting.slice(-MAX_WAITING_WRITES), text];
    else this.written.fire(text);
  }
}
