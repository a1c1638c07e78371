// What a summary must not put in other words. It is taken from the whole branch each time, so it does not
// wear away over several compactions.
import { abandonedEntries } from '../conversation/context';
import type { Entry } from '../conversation/entries';
import { estimateTokens } from '../conversation/tokens';
import { endingOf, splitTurns } from '../conversation/turns';

/** A longer message is quoted by its sentences, so that a rule in it fits even when the rest does not. */
const MAX_WHOLE_QUOTE = 300;

const SOUNDS_LIKE_A_RULE =
  /\b(never|always|must|only|not|no|don['’]t|avoid|keep|without|remember|prefer)\b|不[要能许准得用可]|别|勿|禁止|必须|务必|一定|只[能用许改]|始终|总是|保持|记住/i;

/** The sections that follow the summary of everything before the entry `keptFrom`. */
export function carryOver(
  branch: readonly Entry[],
  keptFrom: string | undefined,
  budget: { quotes: number; request: number },
): string[] {
  const abandoned = abandonedEntries(branch);
  const end = keptFrom === undefined ? branch.length : branch.findIndex(({ id }) => id === keptFrom);
  const older = branch.slice(0, end).filter((entry) => !abandoned.has(entry));

  // "Go on" after a pause or Stop is a turn of its own, but the request is still that of the turn before.
  const turns = splitTurns(branch.filter((entry) => !abandoned.has(entry)));
  const open = turns.slice(turns.findLastIndex((turn) => endingOf(turn)?.status === 'done') + 1);
  const [unfinished, last] = [new Set(open.flat()), new Set(open.at(-1))];
  const said = (where: (entry: Entry) => boolean) =>
    older
      .filter((entry) => entry.type === 'user')
      .filter(where)
      .map(({ text }) => text);
  const request = [
    ...fit(
      said((entry) => unfinished.has(entry) && !last.has(entry)),
      budget.request / 4,
    ),
    ...said((entry) => last.has(entry)),
  ];

  const earlier = said(() => true).filter((text) => !request.includes(text));
  const worth = (quote: string) =>
    (SOUNDS_LIKE_A_RULE.test(quote) ? 2 : 0) + (earlier.includes(quote) ? 1 : 0);
  const seen = older.flatMap((entry) => ('seen' in entry && entry.seen) || []);
  const changed = older.flatMap((entry) => ('changes' in entry && entry.changes) || []);

  const sections = {
    'Files read': fit(
      seen.map(({ label }) => label),
      budget.quotes * 0.2,
    ),
    'Files changed': fit(
      changed.map(({ label }) => label),
      budget.quotes * 0.2,
    ),
    "From the user's earlier messages. Those requests are dealt with, but any rules in them still hold": fit(
      earlier.flatMap(sentencesOf),
      budget.quotes * 0.6,
      worth,
    ),
    'What you were working on when this summary was written': request,
  };
  return Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => `${heading}:\n${lines.map((line) => `- ${line}`).join('\n')}`);
}

function sentencesOf(text: string): string[] {
  const parts = text.length <= MAX_WHOLE_QUOTE ? [text] : text.split(/\n|(?<=[。！？])|(?<=[.!?])\s/);
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** As many distinct lines as fit, in their order. Those worth most go in first, and among them the newest. */
function fit(lines: string[], tokens: number, worth: (line: string) => number = () => 0): string[] {
  const distinct = [...new Set(lines)];
  const ranked = distinct
    .map((line) => ({ line, worth: worth(line) }))
    .reverse()
    .sort((a, b) => b.worth - a.worth);
  const chosen = new Set<string>();
  for (const { line } of ranked) {
    const cost = estimateTokens(`- ${line}\n`);
    if (cost > tokens) continue;
    tokens -= cost;
    chosen.add(line);
  }
  return distinct.filter((line) => chosen.has(line));
}
