import { l10n } from 'vscode';
import { shortCommand } from '../../core/shell/endings';
import type { TerminalRun, Terminals, TerminalView } from '../../core/shell/terminal';
import { OutputTerminal } from './output-terminal';

const SHARED = 'shared';

/** The "Bread Agent" terminal and one for each job, each made when it is needed. */
export class AgentTerminals implements Terminals {
  private readonly terminals = new Map<string, OutputTerminal>();

  open(run: TerminalRun): TerminalView {
    if (run.job) this.closeEndedJobs();

    const key = run.job ?? SHARED;
    let terminal = this.terminals.get(key);
    if (!terminal) {
      const name = run.job ? l10n.t('Bread Agent: {0}', plainName(run.command)) : 'Bread Agent';
      terminal = new OutputTerminal(name, () => this.terminals.delete(key));
      this.terminals.set(key, terminal);
    }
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
