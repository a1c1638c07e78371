import type { SeenFile } from '../conversation/entries';
import type { Action, Permissions } from './action';
import type { ToolSpec } from './model';

/** A tool works in two phases, with the gate between them. What either throws, the model reads. */
export interface Tool {
  readonly spec: ToolSpec;
  /** About what `spec` costs in every request. */
  readonly tokens: number;
  /** Takes the arguments as the model wrote them. Changes nothing, and reveals nothing of a file that the gate would ask about. */
  prepare(args: string, context: ToolContext): Promise<Plan>;
}

export interface ToolContext {
  signal: AbortSignal;
  permissions: Permissions;
  /** How much the result may hold. It shrinks with the model's window. */
  maxCharacters: number;
  /** For files that the model may read back. Not yet created; deleted with the conversation. */
  outputFolder: string;
  /** The stamp of a file when the model last read or wrote it in this conversation. */
  lastSeen(path: string): string | undefined;
}

export interface Plan {
  /** For the card while the call waits and runs, such as "Edit src/app.ts". */
  title: string;
  action: Action;
  /** Approval can take minutes, so this rechecks what `prepare` saw. It ends soon after Stop. */
  run(context: RunContext): Promise<Outcome>;
}

export interface RunContext {
  /** Adds plain text to the card while the call runs. */
  show: (text: string) => void;
  /** Wraps the part that changes files, so that it can be undone. */
  track: <T>(change: () => Promise<T>) => Promise<T>;
}

export interface Outcome {
  /** `ok` unless given. */
  status?: 'failed' | 'stopped';
  /** For the model, in English. */
  text: string;
  /** For the user, in their language: "Read src/app.ts, lines 1–80". */
  summary: string;
  seen?: SeenFile[];
}
