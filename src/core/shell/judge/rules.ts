// A rule is the leading words of a command that may run without asking.
import type { Effect } from '../../agent/action';
import { effectsOf } from './effects';
import { simpleWords } from './grammar';
import { INTERPRETER, type Invocation, SHELL } from './programs';
import type { Dialect, Word } from './scanner';
import { isWrapper } from './wrappers';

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
const LEADS_ON = /^(?:run|run-script|exec|dlx|x|task|compose|tool|stash|remote|pr|issue|repo|mod|pip|-m)$/;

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
  const { name, words, args } = invocation;
  if (effectsOf(invocation).some((effect) => NEVER_OFFERED.includes(effect))) return undefined;

  let count = 0;
  const runsAnything =
    INTERPRETER.test(name) || SHELL.test(name) || MANY_PURPOSES.test(name) || isWrapper(name);
  // Such as curl, ssh and cp, whose first operand says little about what they will do.
  if (!runsAnything && effectsOf({ name, args: [] }).length > 0) return undefined;
  if (!SINGLE_PURPOSE.test(name)) {
    while (LEADS_ON.test(args[count] ?? '')) count++;
    if (/^[^-]|^--(?:version|test)$/.test(args[count] ?? '')) count++;
    else if (count > 0 || runsAnything) return undefined;
  }

  const texts = words.slice(0, count + 1).map((word) => word.text);
  return texts.every((text) => /^[\p{L}\p{N}_./\\:@+=-]{1,60}$/u.test(text)) ? texts.join(' ') : undefined;
}

function startsWith({ words, dialect }: Invocation, rule: Word[]): boolean {
  return rule.every(({ text }, index) => {
    const written = words[index]?.text;
    return index === 0 && dialect === 'powershell'
      ? written?.toLowerCase() === text.toLowerCase()
      : written === text;
  });
}
