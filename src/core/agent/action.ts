// What a tool is about to do, as the gate and the user see it.

export type Action = ReadAction | ChangeAction | CommandAction | { kind: 'none' };

/** A resolved path. */
export interface Target {
  /** Absolute, with links followed. */
  path: string;
  /** As shown to the user and the model. A tool accepts it back. */
  label: string;
  outside: boolean;
  /** It may hold keys or passwords. */
  secret: boolean;
  /** It configures or runs code by itself, as `.git/`, `.vscode/` and AGENTS.md do. */
  configures: boolean;
}

export interface ReadAction {
  kind: 'read';
  target: Target;
}

export interface ChangeAction {
  kind: 'change';
  change: 'create' | 'edit' | 'delete';
  target: Target;
  /** The whole text on each side, for the diff editor. */
  before: string;
  after: string;
  /** Unified hunks of bounded size, with no file header. */
  diff: string;
}

export interface CommandAction {
  kind: 'command';
  /** Exactly what the shell will be given. */
  command: string;
  folder: Target;
  background: boolean;
  judgement: Judgement;
}

export type Effect = 'deletes' | 'writes' | 'discards' | 'network' | 'admin' | 'outside' | 'opaque';

export type Judgement = { programs: string[]; effects: Effect[] } & (
  | { verdict: 'allow' }
  /** `rule` is a narrow rule that would allow the command, where there is one to offer. */
  | { verdict: 'ask'; rule: string | undefined }
  | { verdict: 'block'; refusal: Refusal }
);

export interface Refusal {
  /** For the model: why, and what to do instead. */
  text: string;
  /** For the user, in one line, naming the setting where one applies. */
  summary: string;
}

/** What the user has chosen to allow. Read afresh for every call. */
export interface Permissions {
  trusted: boolean;
  readOnly: boolean;
  autoEdits: boolean;
  allowedCommands: readonly string[];
  blockedPrograms: readonly string[];
}
