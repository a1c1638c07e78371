import type { Conversation } from '../conversation/conversation';
import type { EntryOf } from '../conversation/entries';
import type { Action } from './action';
import type { Model, ToolSpec } from './model';

/** A tool works in two phases, with the gate between them. What either throws, the model reads. */
export interface Tool {
  readonly spec: ToolSpec;
  /**
   * Calls that only read run side by side. Once a call that edits has failed, the rest of its reply is
   * skipped, but for those that read.
   */
  readonly does: 'reads' | 'edits' | 'acts';
  /** False while it has nothing to work with. A conversation that begins then is not offered it. */
  available?: () => boolean | Promise<boolean>;
  /** What the model should know in order to use it. */
  brief?: Briefer;
  /** Takes the arguments as the model wrote them. Changes nothing, and reveals nothing of a file that the gate would ask about. */
  prepare(args: string, context: ToolContext): Promise<Plan>;
}

export interface ToolContext {
  signal: AbortSignal;
  conversation: Conversation;
  model: Model;
  /** How much the result may hold. It shrinks with the model's window. */
  maxCharacters: number;
  /** For files that the model may read back. Not yet created; deleted with the conversation. */
  outputFolder: string;
  /** The stamps of the reads and writes of a file that the model can still see, the oldest first. */
  stampsOf: (path: string) => string[];
  /** Takes a further action through the gate, such as a redirect. If it is refused, this throws the call's result. */
  authorize: (action: Action) => Promise<void>;
}

export interface Plan {
  /** For the card while the call waits and runs, such as "Edit src/app.ts". */
  title: string;
  action: Action;
  /** Approval can take minutes, so this rechecks what `prepare` saw. It ends soon after Stop. */
  run(context: RunContext): Promise<Outcome>;
}

export interface RunContext {
  /** The gate lets this command run only in the sandbox. */
  sandboxed: boolean;
  /** Adds plain text to the card while the call runs. */
  show: (text: string) => void;
  /**
   * Undo follows a change or a command until `run` ends, or until this is called. Call it before any further
   * wait, so that what the user does meanwhile stays theirs. Resolves with what changed.
   */
  changed: () => Promise<Tracked>;
}

export type Tracked = Pick<EntryOf<'result'>, 'changes' | 'untracked'>;

/** `text` is for the model, in English. `summary` is for the user, in their language: "Read a.ts, lines 1–80". */
export interface Outcome extends Pick<
  EntryOf<'result'>,
  'text' | 'summary' | 'seen' | 'images' | 'exitCode' | 'job' | 'plan' | 'child' | 'usage' | 'also'
> {
  /** `ok` unless given. */
  status?: 'failed' | 'stopped';
}

/** Called before every request, so it is cheap when nothing has changed. */
export type Briefer = (context: ToolContext) => Briefing[] | Promise<Briefing[]>;

/** Something that the model is told once, and again when it changes or has been summarised away. */
export interface Briefing {
  topic: string;
  text: string;
  /** It goes without saying, unless the model was told otherwise before. */
  assumed?: boolean;
  /** If it is told before the first reply, it is part of the system message, which is never summarised. */
  opening?: boolean;
  /** Shown to the user too, in their language: what could not be loaded, and why. */
  warning?: string;
}
