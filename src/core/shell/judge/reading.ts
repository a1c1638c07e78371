// Everything that a command line runs, however deeply it is wrapped.
import type { Effect } from '../../agent/action';
import { dotNetEffects, effectsOf, redirectEffects } from './effects';
import type { Grammar } from './grammar';
import { type Invocation, invocationOf, isCommit } from './programs';
import { type Command, type Dialect, MAX_DEPTH, TooComplexError } from './scanner';
import { unwrap } from './wrappers';

export interface Reading {
  commands: Command[];
  invocations: Invocation[];
  /** All but `outside`, which depends on the workspace. */
  effects: Set<Effect>;
  /** What runs, and with which arguments, is all there in the text. Only then can a rule apply. */
  plain: boolean;
}

/** Bounds the work that wrappers inside wrappers can multiply. */
const MAX_INVOCATIONS = 20_000;
const MAX_SCRIPTS = 500;

/** These add arguments of their own finding, or run the program in another place. */
const ADDS_ARGUMENTS = /^(?:xargs|parallel|find|fd|cmd|wsl|chroot|env|cross-env|start-process)$/;

/** Throws `TooComplexError` past the limits. */
export async function readCommand(
  source: string,
  dialect: Dialect,
  grammarOf: (dialect: Dialect) => Promise<Grammar>,
): Promise<Reading> {
  const reading: Reading = { commands: [], invocations: [], effects: new Set(), plain: true };
  let scripts = 0;
  const add = (effects: Effect[]) => effects.forEach((effect) => reading.effects.add(effect));
  const doubt = (...effects: Effect[]) => {
    reading.plain = false;
    add(effects);
  };

  async function readScript(source: string, dialect: Dialect, depth: number): Promise<void> {
    if (++scripts > MAX_SCRIPTS) throw new TooComplexError();
    const script = (await grammarOf(dialect)).read(source);
    if (script.broken) doubt('opaque');
    if (!script.plain || depth > 0) doubt(...(dialect === 'powershell' ? dotNetEffects(source) : []));

    for (const command of script.commands) {
      reading.commands.push(command);
      const redirected = redirectEffects(command);
      const inputs = command.redirects.filter(
        ({ operator }) => !operator.includes('>') || dialect === 'bash',
      );
      const words = [...command.words, ...inputs.map(({ target }) => target)];
      if (!command.runs || redirected.length > 0 || words.some((word) => !word.literal)) doubt(...redirected);
      if (command.input !== undefined && !isCommit(command)) doubt();
      if (command.runs) await readInvocation(invocationOf(command.words, dialect, command), depth);
    }
    for (const nested of script.nested) await readScript(nested, dialect, depth + 1);
  }

  async function readInvocation(invocation: Invocation, depth: number): Promise<void> {
    const { name, words, dialect, command } = invocation;
    if (!words[0]) return;
    if (depth > MAX_DEPTH || reading.invocations.push(invocation) > MAX_INVOCATIONS)
      throw new TooComplexError();

    if (!words[0].literal || (words[0].expands && /[*?]|\[./.test(name))) doubt('opaque');
    add(effectsOf(invocation));

    for (const inner of unwrap(invocation)) {
      if (inner.kind === 'unreadable') {
        doubt('opaque');
      } else if (inner.kind === 'script') {
        await readScript(inner.source, inner.dialect, depth + 1);
      } else if (inner.words.length > 0) {
        if (ADDS_ARGUMENTS.test(name)) doubt();
        await readInvocation(invocationOf(inner.words, inner.dialect ?? dialect, command), depth + 1);
      }
    }
  }

  await readScript(source, dialect, 0);
  return reading;
}
