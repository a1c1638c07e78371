// What the user has set for the endpoint: its settings and its keys.
import {
  ConfigurationTarget,
  l10n,
  workspace,
  type ConfigurationChangeEvent,
  type SecretStorage,
} from 'vscode';
import * as v from 'valibot';
import { ModelError } from '../../core/agent/model';
import { parseKey, type Address } from '../../core/model/address';
import { APIS, THINKING_LEVELS, type Price } from '../../core/model/providers';

const amount = v.pipe(v.number(), v.minValue(0));
const priceSchema = v.object({
  input: amount,
  cachedInput: v.optional(amount),
  cacheWrite: v.optional(amount),
  output: amount,
  currency: v.optional(v.pipe(v.string(), v.regex(/^[A-Z]{3}$/))),
});

/** VS Code underlines a value of the wrong type but still hands it over. Here it counts as not set. */
const settingsSchema = v.object({
  baseUrl: v.fallback(v.string(), ''),
  model: v.fallback(v.pipe(v.string(), v.trim()), ''),
  api: v.fallback(v.picklist(['auto', ...APIS]), 'auto'),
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
  values: Partial<Pick<ModelSettings, 'baseUrl' | 'model' | 'api' | 'thinking'>>,
): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    const section = workspace.getConfiguration('bread');
    if (section.get(name) !== value) await section.update(name, value, ConfigurationTarget.Global);
  }
}

export function affectsModel(event: ConfigurationChangeEvent): boolean {
  return NAMES.some((name) => event.affectsConfiguration(`bread.${name}`));
}

/** API keys. Each is bound to an origin, so a change of address never carries a key along. */
export class Keys {
  constructor(private readonly secrets: SecretStorage) {}

  /** The stored key, else the one in the provider's usual variable. */
  async find(address: Address): Promise<string | undefined> {
    // A Linux desktop with no keyring may refuse, and the variable should still work there.
    const stored = await this.secrets.get(secretName(address)).then(undefined, () => undefined);
    if (stored) return stored;

    const variable = address.provider.keyVariables?.find((name) => process.env[name]?.trim());
    if (!variable) return undefined;
    try {
      return parseKey(process.env[variable] ?? '');
    } catch (error) {
      throw new ModelError(
        'key',
        l10n.t('The variable {0} cannot be used. {1}', variable, (error as Error).message),
      );
    }
  }

  /** The same, but rejects when there is none. A local server is tried without one. */
  async require(address: Address): Promise<string | undefined> {
    const key = await this.find(address);
    if (!key && !address.local) throw missingKey(address);
    return key;
  }

  /** An empty key removes the stored one. */
  async store(address: Address, key: string): Promise<void> {
    await (key ? this.secrets.store(secretName(address), key) : this.secrets.delete(secretName(address)));
  }
}

function missingKey({ provider, url }: Address): ModelError {
  const variable = provider.keyVariables?.[0];
  return new ModelError(
    'key',
    variable
      ? l10n.t(
          'There is no API key for {0}. Run “Bread Agent: Set API Key”, or start the editor with {1} set.',
          provider.name,
          variable,
        )
      : l10n.t('There is no API key for {0}. Run “Bread Agent: Set API Key”.', url),
  );
}

function secretName({ origin }: Address): string {
  return `apiKey:${origin}`;
}
