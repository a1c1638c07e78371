import * as vscode from 'vscode';
import { shortCommand } from '../../core/shell/endings';
import {
  coloursOnly,
  type TerminalRun,
  type Terminals,
  type TerminalView,
  visibleText,
} from '../../core/shell/terminal';

const SHARED = 'shared';
const CTRL_C = '\x03';
const RESET = '\x1b[0m';
const bold = (text: string) => `\x1b[1m${text}${RESET}`;
const dim = (text: string) => `\x1b[2m${text}${RESET}`;

/** Writes that wait for the terminal to open. Older ones would have scrolled out of it anyway. */
const MAX_WAITING_WRITES = 50;

/** The "Bread Agent" terminal and one for each job, each made when it is needed. */
export class AgentTerminals implements Terminals {
  private readonly terminals = new Map<string, OutputTerminal>();

  open(run: TerminalRun): TerminalView {
    // Showing ours would replace the terminal or the debug console, and with it what the user is typing there.
    const active = vscode.window.activeTerminal;
    const isOurs = [...this.terminals.values()].some(({ view }) => view === active);
    const usersOwn = (active !== undefined && !isOurs) || vscode.debug.activeDebugSession !== undefined;

    if (run.job) this.closeEndedJobs();
    const key = run.job ?? SHARED;
    let terminal = this.terminals.get(key);
    if (!terminal) {
      const name = run.job ? vscode.l10n.t('Bread Agent: {0}', plainName(run.command)) : 'Bread Agent';
      terminal = new OutputTerminal(name, () => this.terminals.delete(key));
      this.terminals.set(key, terminal);
    }
    if (!usersOwn) terminal.view.show(true);
    return terminal.begin(run);
  }

  dispose(): void {
    for (const terminal of this.terminals.values()) terminal.dispose();
  }

  /** An ended job's output stays until the next job starts, so restarting a server leaves no pile of tabs. */
  private closeEndedJobs(): void {
    for (const [key, terminal] of this.terminals) {
      if (key === SHARED || !terminal.idle) continue;
      terminal.dispose();
      this.terminals.delete(key);
    }
  }
}

/** VS Code draws `$(icon)` in a tab's title, and may render the title as Markdown in its tooltip. */
function plainName(command: string): string {
  return shortCommand(command.replace(/[^\p{L}\p{N}./-]+/gu, ' '));
}

/** A terminal that only shows commands. It has no shell, and all input but Ctrl+C is ignored. */
class OutputTerminal {
  readonly view: vscode.Terminal;
  private readonly written = new vscode.EventEmitter<string>();
  private readonly runs = new Set<TerminalRun>();
  /** VS Code drops what is written before it opens the terminal. */
  private waiting: string[] | undefined = [];
  private atLineStart = true;

  constructor(name: string, onClose: () => void) {
    this.view = vscode.window.createTerminal({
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
    this.view.dispose();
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
