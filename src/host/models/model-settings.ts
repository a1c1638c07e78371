import { ConfigurationTarget, workspace, type ConfigurationChangeEvent } from 'vscode';
import * as v from 'valibot';
import type { Price } from '../../core/model/prices';
import { THINKING_LEVELS } from '../../core/model/providers';

const amount = v.pipe(v.number(), v.minValue(0));
const priceSchema = v.object({
  input: amount,
  cachedInput: v.optional(amount),
  output: amount,
  currency: v.optional(v.pipe(v.string(), v.regex(/^[A-Z]{3}$/))),
});

/** VS Code underlines a value of the wrong type but still hands it over. Here it counts as not set. */
const settingsSchema = v.object({
  baseUrl: v.fallback(v.string(), ''),
  model: v.fallback(v.pipe(v.string(), v.trim()), ''),
  thinking: v.fallback(v.picklist(THINKING_LEVELS), 'default'),
  contextWindow: v.fallback(v.optional(v.pipe(v.number(), v.safeInteger(), v.gtValue(0))), undefined),
  prices: v.fallback(v.record(v.string(), v.fallback(v.optional(priceSchema), undefined)), {}),
});

const NAMES = Object.keys(settingsSchema.entries);

export type ModelSettings = Omit<v.InferOutput<typeof settingsSchema>, 'prices'> & {
  price: Price | undefined;
};

/** The endpoint's settings are machine-scoped, so VS Code ignores what a workspace says about them. */
export function readModelSettings(): ModelSettings {
  const section = workspace.getConfiguration('bread');
  const { prices, ...settings } = v.parse(
    settingsSchema,
    Object.fromEntries(NAMES.map((name) => [name, section.get(name)])),
  );
  return { ...settings, price: Object.hasOwn(prices, settings.model) ? prices[settings.model] : undefined };
}

export async function writeModelSettings(
  values: Partial<Pick<ModelSettings, 'baseUrl' | 'model' | 'thinking'>>,
): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    await workspace.getConfiguration('bread').update(name, value, ConfigurationTarget.Global);
  }
}

export function affectsModel(event: ConfigurationChangeEvent): boolean {
  return NAMES.some((name) => event.affectsConfiguration(`bread.${name}`));
}
