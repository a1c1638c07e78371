import type { Context } from './context';
import type { Entry } from './entries';
import { textOf } from './request';

/** Code runs at about 3.5 characters a token, and prose at 4 or more. */
const CHARACTERS_PER_TOKEN = 3.5;

/** A Chinese character has two more bytes than a letter, and so comes to 1.2 tokens. Tokenisers need 0.6 to 1.1. */
const TOKENS_PER_EXTRA_BYTE = 0.46;

const TOKENS_PER_MESSAGE = 4;
const TOKENS_PER_IMAGE = 1_500;

export function estimateTokens(text: string): number {
  const extraBytes = Buffer.byteLength(text) - text.length;
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN + extraBytes * TOKENS_PER_EXTRA_BYTE);
}

export function estimateEntries(entries: readonly Entry[]): number {
  return entries.reduce((sum, entry) => sum + estimateEntry(entry), 0);
}

function estimateEntry(entry: Entry): number {
  if (entry.type === 'end' || entry.type === 'resume' || entry.type === 'summary') return 0;
  const images =
    entry.type === 'user' ? (entry.attachments?.filter(({ kind }) => kind === 'image').length ?? 0) : 0;
  const reasoning = entry.type === 'assistant' ? estimateTokens(entry.reasoning) : 0;
  return TOKENS_PER_MESSAGE + estimateTokens(textOf(entry)) + reasoning + images * TOKENS_PER_IMAGE;
}

/**
 * The size of the next request: the provider's last count, and an estimate of what came after it.
 * `fixed` is the size of the instructions and the tools.
 */
export function measureContext({ environment, summary, entries }: Context, fixed: number) {
  const index = entries.findLastIndex(
    (entry) => entry === summary || (entry.type === 'assistant' && entry.usage),
  );
  const last = entries[index];
  const counted = last?.type === 'assistant' && last.usage ? last.usage.input + last.usage.output : 0;

  const estimated = counted
    ? estimateEntries(entries.slice(index + 1))
    : fixed + estimateTokens(`${environment ?? ''}${summary?.text ?? ''}`) + estimateEntries(entries);
  return { tokens: counted + estimated, estimated: estimated > 0 };
}
