// Makes room in the context by summarising its older part. The log keeps everything.
import { t } from '@vscode/l10n';
import { abandonedEntries } from '../conversation/context';
import type { Entry, Usage } from '../conversation/entries';
import { textOf } from '../conversation/request';
import { estimateEntries, estimateTokens, measureContext } from '../conversation/tokens';
import { turnAt } from '../conversation/turns';
import { clipMiddle } from '../text/clip';
import { budgetOf, fixedTokens } from './budget';
import { carryOver } from './carry-over';
import { ModelError } from './model';
import type { Turn } from './turn';

type Budget = ReturnType<typeof budgetOf>;

/** However small the context is when the user or the provider asks, a summary needs this much room. */
const SMALLEST_WINDOW = 4_000;

/** A summary needs the gist of a tool's result, not all of it. */
const MAX_RESULT_CHARACTERS = 2_000;

const SUMMARY_INSTRUCTIONS = `You write the notes from which a coding agent will go on with a conversation that it can no longer see.
Record what the user asked for, what is finished, what remains, decisions, and the names, paths and errors that still matter.
Quote every rule or constraint from the user word for word. Do not answer or continue the conversation.`;

export function isNearlyFull(turn: Turn): boolean {
  const { tokens } = measureContext(turn.conversation.context, fixedTokens(turn.tools));
  return tokens > budgetOf(turn.model.traits().contextWindow).request;
}

/** Returns false when there is nothing to gain. A summary that fails or is stopped changes nothing. */
export async function compact(turn: Turn, when: 'nearly-full' | 'now'): Promise<boolean> {
  const { branch } = turn.conversation;
  const { summary, entries } = turn.conversation.context;
  const window = turn.model.traits().contextWindow ?? Infinity;
  const size = fixedTokens(turn.tools) + estimateEntries(entries);
  const budget = budgetOf(when === 'now' ? Math.min(window, Math.max(size, SMALLEST_WINDOW)) : window);

  const cut = findCut(entries, Math.min(budget.recent, estimateEntries(entries) / 4), budget.request / 2);
  const older = entries.slice(0, cut);
  // A message that failed is not in the context now, but Retry must find it after the summary.
  const [failed] = abandonedEntries(turnAt(branch));
  const keptFrom = (entries[cut] ?? failed)?.id;
  const carried = carryOver(branch, keptFrom, budget);

  // Notes are given again, and the user's own words may be carried over, so those free no room.
  const grown = Math.max(0, estimateTokens(carried.join('')) - estimateTokens(summary?.text ?? ''));
  const gain = estimateEntries(older.filter(({ type }) => type !== 'note')) - grown;
  if (when === 'now' ? !older.some(shrinks) : gain <= budget.summary) return false;

  turn.emit({ type: 'compacting' });
  const { text, usage } = await summarise(turn, summary?.text ?? '', older, budget);
  turn.record({
    type: 'summary',
    text: [`Summary of the conversation so far:\n${text}`, ...carried].join('\n\n'),
    keptFrom: keptFrom ?? null,
    usage,
  });
  return true;
}

const shrinks = (entry: Entry) =>
  entry.type === 'assistant' ||
  entry.type === 'result' ||
  (entry.type === 'user' && entry.attachments !== undefined);

/** Where the kept part starts: at a message or a reply, so never between a call and its result. */
function findCut(entries: readonly Entry[], recent: number, largestMessage: number): number {
  let cut = entries.length;
  let size = 0;

  for (const [index, entry] of [...entries.entries()].reverse()) {
    size += estimateEntries([entry]);
    if (entry.type !== 'user' && entry.type !== 'assistant') continue;

    // A message that has not been answered yet keeps its attachments if it possibly can.
    const isLastMessage = entry.type === 'user' && cut === entries.length;
    if (size > (isLastMessage ? largestMessage : recent)) break;
    cut = index;
  }
  return entries.slice(0, cut).some(shrinks) ? cut : entries.length;
}

/** Works through the entries in parts that fit the window, each with the notes so far. */
async function summarise(turn: Turn, earlier: string, entries: readonly Entry[], budget: Budget) {
  const words = Math.round(budget.summary / 2);
  const instructions = `${SUMMARY_INSTRUCTIONS} Use at most ${words} words, in the user's language.`;
  let text = fitTokens(earlier, budget.summary + budget.quotes);
  let usage: Usage | undefined;

  for (const part of splitIntoParts(entries, budget.summaryInput)) {
    const prompt = `<notes>\n${text}\n</notes>\n\n<conversation>\n${part}\n</conversation>\n\nWrite the new notes.`;
    const messages = [
      { role: 'system' as const, text: instructions },
      { role: 'user' as const, text: prompt.toWellFormed(), images: [] },
    ];
    const reply = await turn.model.reply({ messages, tools: [] }, () => undefined, turn.signal);
    if (!reply.text.trim())
      throw new ModelError('stream', t('The model wrote no summary. Nothing was lost; try again.'));
    text = fitTokens(reply.text.trim(), budget.summary);
    usage = addUsage(usage, reply.usage);
  }
  return { text, usage };
}

function splitIntoParts(entries: readonly Entry[], tokens: number): string[] {
  const parts: string[] = [];
  let size = Infinity;

  for (const entry of entries) {
    if (entry.type === 'note' || entry.type === 'summary' || !textOf(entry)) continue;
    const words = entry.type === 'result' ? clipMiddle(entry.text, MAX_RESULT_CHARACTERS) : textOf(entry);
    const block = fitTokens(`[${entry.type}]\n${words}\n\n`, tokens);

    const fits = size + estimateTokens(block) <= tokens;
    parts.push((fits ? (parts.pop() ?? '') : '') + block);
    size = (fits ? size : 0) + estimateTokens(block);
  }
  return parts;
}

function fitTokens(text: string, tokens: number): string {
  let fitted = text;
  while (estimateTokens(fitted) > tokens) {
    fitted = clipMiddle(text, Math.floor((0.95 * fitted.length * tokens) / estimateTokens(fitted)));
  }
  return fitted;
}

function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const cost = a.cost && b.cost && { ...a.cost, amount: a.cost.amount + b.cost.amount };
  return {
    input: a.input + b.input,
    cachedInput: a.cachedInput + b.cachedInput,
    output: a.output + b.output,
    cost,
  };
}
