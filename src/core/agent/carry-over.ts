// What a summary must not put in other words. It is taken from the whole branch each time, so it does not
// wear away over several compactions.
import { abandonedEntries } from '../conversation/context';
import type { Entry } from '../conversation/entries';
import { estimateTokens } from '../conversation/tokens';
import { endingOf, turnAt } from '../conversation/turns';

/** A longer message is quoted by its sentences, so that a rule in it fits even when the rest does not. */
const MAX_WHOLE_QUOTE = 300;

const SOUNDS_LIKE_A_RULE =
  /\b(never|always|must|only|not|no|don['’]t|avoid|keep|without|remember|prefer)\b|不[要能许准得用可]|别|勿|禁止|必须|务必|一定|只[能用许改]|始终|总是|保持|记住/i;

/** The sections that follow the summary of everything before `keptFrom`. */
export function carryOver(branch: readonly Entry[], keptFrom: Entry | undefined, tokens: number): string[] {
  const abandoned = abandonedEntries(branch);
  const older = branch
    .slice(0, keptFrom && branch.indexOf(keptFrom))
    .filter((entry) => !abandoned.has(entry));
  const lastTurn = turnAt(branch);
  const current = new Set(endingOf(lastTurn)?.status === 'done' ? [] : lastTurn);

  const messages = older.filter((entry) => entry.type === 'user');
  const request = messages.filter((message) => current.has(message)).map(({ text }) => text);
  const earlier = messages
    .filter((message) => !current.has(message))
    .flatMap(({ text }) => sentencesOf(text));

  const seen = older.flatMap((entry) => ('seen' in entry && entry.seen) || []).map(({ label }) => label);
  const changed = older
    .flatMap((entry) => ('changes' in entry && entry.changes) || [])
    .map(({ label }) => label);

  const sections = {
    'Files read': fit(seen, tokens * 0.2),
    'Files changed': fit(changed, tokens * 0.2),
    "From the user's earlier messages. Those requests are dealt with, but any rules in them still hold": fit(
      earlier,
      tokens * 0.6,
      (quote) => SOUNDS_LIKE_A_RULE.test(quote),
    ),
    "The user's current request, which you are working on": request,
  };
  return Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => `${heading}:\n${lines.map((line) => `- ${line}`).join('\n')}`);
}

function sentencesOf(text: string): string[] {
  const parts = text.length <= MAX_WHOLE_QUOTE ? [text] : text.split(/\n|(?<=[。！？])|(?<=[.!?])\s/);
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** As many distinct lines as fit, in their order. The preferred go in first, and then the newest. */
function fit(lines: string[], tokens: number, prefer: (line: string) => boolean = () => false): string[] {
  const distinct = [...new Set(lines)];
  const byWorth = [...distinct.filter(prefer), ...distinct.filter((line) => !prefer(line)).reverse()];
  const chosen = new Set<string>();

  for (const line of byWorth) {
    const cost = estimateTokens(`- ${line}\n`);
    if (cost > tokens) continue;
    tokens -= cost;
    chosen.add(line);
  }
  return distinct.filter((line) => chosen.has(line));
}
