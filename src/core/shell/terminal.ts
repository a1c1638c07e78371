/** Where the user watches commands. */
export interface Terminals {
  /** Shows that a command has started. A job gets a terminal of its own; other commands share one. */
  open(run: TerminalRun): TerminalView;
}

export interface TerminalRun {
  command: string;
  folder: string;
  job?: string;
  /** For Ctrl+C, and for closing the terminal. */
  interrupt: () => void;
}

export interface TerminalView {
  /** Takes output as the command wrote it, at a rate that a terminal can draw. */
  write(output: string): void;
  /** `result` is a few words for the user, such as "exit 1, 4 s". */
  end(result: string): void;
}
