import { ConfigurationTarget, workspace, type ConfigurationChangeEvent } from 'vscode';
import * as z from 'zod';
import type { Price } from '../../core/model/prices';
import { THINKING_LEVELS } from '../../core/model/providers';

const amount = z.number().nonnegative();
const priceSchema = z.object({
  input: amount,
  cachedInput: amount.optional(),
  output: amount,
  currency: z
    .string()
    .regex(/^[A-Z]{3}$/)
    .optional(),
});

/** VS Code underlines a value of the wrong type but still hands it over. Here it counts as not set. */
const settingsSchema = z.object({
  baseUrl: z.string().catch(''),
  model: z.string().trim().catch(''),
  thinking: z.enum(THINKING_LEVELS).catch('default'),
  contextWindow: z.number().int().positive().optional().catch(undefined),
  prices: z.record(z.string(), priceSchema.optional().catch(undefined)).catch({}),
});

const NAMES = settingsSchema.keyof().options;

export type ModelSettings = Omit<z.infer<typeof settingsSchema>, 'prices'> & { price: Price | undefined };

/** The endpoint's settings are machine-scoped, so VS Code ignores what a workspace says about them. */
export function readModelSettings(): ModelSettings {
  const section = workspace.getConfiguration('bread');
  const { prices, ...settings } = settingsSchema.parse(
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
