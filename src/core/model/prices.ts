import type { Usage } from '../conversation/entries';

/** For a million tokens. */
export interface Price {
  input: number;
  /** `input` unless given. */
  cachedInput?: number;
  output: number;
  /** USD unless given. */
  currency?: string;
}

const BEIJING_OFFSET_MS = 8 * 3_600_000;

/** DeepSeek's list prices of December 2026, which are halved outside working hours in Beijing. */
export function deepSeekPrice(model: string, time: number): Price | undefined {
  const beijing = new Date(time + BEIJING_OFFSET_MS);
  const [day, hour] = [beijing.getUTCDay(), beijing.getUTCHours()];
  const peak = day >= 1 && day <= 5 && ((hour >= 9 && hour < 12) || (hour >= 14 && hour < 18));
  const yuan = (cachedInput: number, input: number, output: number): Price => {
    const share = peak ? 1 : 0.5;
    return {
      cachedInput: cachedInput * share,
      input: input * share,
      output: output * share,
      currency: 'CNY',
    };
  };

  if (model === 'deepseek-flash' || model === 'deepseek-v4-flash') return yuan(0.04, 2, 8);
  return model === 'deepseek-v4-pro' ? yuan(0.3, 9, 27) : undefined;
}

export function costOf({ input, cachedInput = 0, output }: Usage, price: Price): Usage['cost'] {
  const cached = cachedInput * (price.cachedInput ?? price.input);
  const millionths = (input - cachedInput) * price.input + cached + output * price.output;
  return { amount: millionths / 1_000_000, currency: price.currency ?? 'USD' };
}
