// A rule is the leading words of a command that may run without asking.
import type { Effect } from '../../agent/action';
import { effectsOf } from './effects';
import { simpleWords } from './grammar';
import { INTERPRETER, type Invocation, invocationOf, SHELL } from './programs';
import type { Dialect, Word } from './scanner';
import { fromSubcommand, isWrapper, unwrap } from './wrappers';

/** A rule must show these effects itself: `git push` does not cover `git push --force`. */
const GRAVE: readonly Effect[] = ['deletes', 'discards', 'writes', 'opaque'];
/** The user can write a rule for these, but is not led to. */
const NEVER_OFFERED: readonly Effect[] = ['deletes', 'discards', 'admin'];

/** Their operands are only data, so the name alone is a narrow rule. */
const SINGLE_PURPOSE =
  /^(?:ls|cat|head|tail|wc|echo|pwd|cd|[ef]?grep|rg|diff|tree|which|stat|file|du|jq|pytest|jest|vitest|tsc|eslint|mypy|(?:get|select|test|write|format|measure)-\w+)$/;
/** With no subcommand, a rule for one of these would let anything run. */
const MANY_PURPOSES =
  /^(?:git|gh|npm|pnpm|yarn|pip3?|cargo|go|dotnet|java|mvn|gradlew?|docker|podman|kubectl|sed|g?awk|find|fd|cmd|pwsh|powershell)$/;
/** The next word says what will run. */
const LEADS_ON =
  /^(?:run|run-script|exec|dlx|x|task|compose|tool|stash|remote|submodule|pr|issue|repo|mod|pip|-m)$/;

/** The invocations that no rule covers. */
export function uncovered(
  invocations: Invocation[],
  rules: readonly string[],
  dialect: Dialect,
): Invocation[] {
  const parsed = rules.map((rule) => simpleWords(rule, dialect)).filter((words) => words !== undefined);
  // The rule `uv run pytest` also covers the pytest that uv runs.
  const spelledOut = new Set<Word>();

  return invocations.filter((invocation) => {
    const { name, words } = invocation;
    for (const rule of parsed.filter((each) => startsWith(invocation, each))) {
      words.slice(0, rule.length).forEach((word) => spelledOut.add(word));
    }
    const [program, ...args] = words.filter((word) => spelledOut.has(word));
    const accepted = effectsOf({ name, args: args.map((word) => word.text) });
    return (
      !program || effectsOf(invocation).some((effect) => GRAVE.includes(effect) && !accepted.includes(effect))
    );
  });
}

/** The narrowest rule that is still of use, if the program has one. */
export function narrowRule(invocation: Invocation): string | undefined {
  const texts = narrowWords(invocation)?.map((word) => word.text);
  return texts?.every((text) => /^[\p{L}\p{N}_./\\:@+=-]{1,60}$/u.test(text)) ? texts.join(' ') : undefined;
}

function narrowWords(invocation: Invocation): Word[] | undefined {
  const { name, words, args, dialect, command } = invocation;
  if (isNeverOffered(invocation)) return undefined;

  // A wrapper's rule is only as narrow as that of the program behind it.
  const [inner] = unwrap(invocation);
  if (inner) {
    const [program] = inner.kind === 'program' ? inner.words : [];
    const behind =
      program && words.includes(program)
        ? narrowWords(invocationOf(words.slice(words.indexOf(program)), dialect, command))
        : undefined;
    return program && behind && [...words.slice(0, words.indexOf(program)), ...behind];
  }

  const runsAnything =
    INTERPRETER.test(name) || SHELL.test(name) || MANY_PURPOSES.test(name) || isWrapper(name);
  // Such as curl, ssh and cp, whose first operand says little about what they will do.
  if (!runsAnything && effectsOf({ name, args: [] }).length > 0) return undefined;

  let count = args.length - fromSubcommand(invocation).length;
  if (!SINGLE_PURPOSE.test(name)) {
    while (LEADS_ON.test(args[count] ?? '')) count++;
    if (/^[^-]|^--(?:version|test)$/.test(args[count] ?? '')) count++;
    else if (count > 0 || runsAnything) return undefined;
  }
  // `git restore --staged a` is harmless, but the rule `git restore` is not.
  return isNeverOffered({ name, args: args.slice(0, count) }) ? undefined : words.slice(0, count + 1);
}

function isNeverOffered(invocation: Pick<Invocation, 'name' | 'args'>): boolean {
  // Only the disk knows whether checkout's operand is a branch or a file, and git's settings can run programs.
  if (invocation.name === 'git' && /^(?:checkout|config)$/.test(invocation.args[0] ?? '')) return true;
  return effectsOf(invocation).some((effect) => NEVER_OFFERED.includes(effect));
}

function startsWith({ words, dialect }: Invocation, rule: Word[]): boolean {
  return rule.every(({ text }, index) => {
    const written = words[index]?.text;
    return index === 0 && dialect === 'powershell'
      ? written?.toLowerCase() === text.toLowerCase()
      : written === text;
  });
}
