// A conversation's usage in words, for the panel and Chat.
import { t } from '@vscode/l10n';
import type { ContextUsage } from './usage';

/** The figures that are known. A `hint` explains one. */
export function usageLine(usage: ContextUsage): { text: string; hint?: string }[] {
  const { messages, tokens, estimated, window, cacheHitRate, costs, unpriced } = usage;
  const count = (estimated && tokens ? '~' : '') + formatTokens(tokens);
  const cost = costs.map(formatCost).join(' + ');

  const line: ReturnType<typeof usageLine> = [
    { text: window ? t('{0} / {1} tokens', count, formatTokens(window)) : t('{0} tokens', count) },
    { text: messages === 1 ? t('1 message') : t('{0} messages', messages) },
  ];
  if (cacheHitRate !== undefined) {
    const hint = t('The share of input tokens that the provider read from its cache');
    line.push({ text: t('{0} cached', formatPercent(cacheHitRate)), hint });
  }
  if (cost && unpriced)
    line.push({ text: t('at least {0}', cost), hint: t('Some replies have no known price') });
  else if (cost) line.push({ text: cost, hint: t('The cost of this conversation') });
  return line;
}

/** Token counts are written with K and M in Chinese too. */
export function formatTokens(count: number): string {
  return count.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 });
}

export function formatPercent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** A turn often costs less than a cent, which should not read as free. */
export function formatCost({ amount, currency }: { amount: number; currency: string }): string {
  const digits = amount > 0 && amount < 0.01 ? { maximumSignificantDigits: 2 } : {};
  try {
    return amount.toLocaleString('en', {
      style: 'currency',
      currency,
      currencyDisplay: 'narrowSymbol',
      ...digits,
    });
  } catch {
    // The currency comes from a setting, and may be no ISO code.
    return `${amount.toLocaleString('en', digits)} ${currency}`;
  }
}
