import type { ContextUsage } from '../../protocol';
import type { Conversation } from '../conversation/conversation';
import { measureContext } from '../conversation/tokens';

/** The context is that of the current branch. Money was spent on every branch. */
export function usageOf(conversation: Conversation, window: number | undefined): ContextUsage {
  const context = conversation.context;
  const spoken = context.entries.filter(
    ({ type }) => type === 'user' || type === 'assistant' || type === 'result',
  );
  const messages = spoken.length + (context.summary ? 1 : 0);
  const size = messages > 0 ? measureContext(context) : { tokens: 0, estimated: false };

  let [input, cached] = [0, 0];
  const costs = new Map<string, number>();
  for (const entry of conversation.all) {
    if (!('usage' in entry) || !entry.usage) continue;
    input += entry.usage.input;
    cached += entry.usage.cachedInput ?? 0;
    const { cost } = entry.usage;
    if (cost) costs.set(cost.currency, (costs.get(cost.currency) ?? 0) + cost.amount);
  }

  return {
    messages,
    ...size,
    window,
    cacheHitRate: input > 0 ? cached / input : undefined,
    costs: [...costs].map(([currency, amount]) => ({ currency, amount })),
  };
}
