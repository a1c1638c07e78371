import { l10n, type SecretStorage } from 'vscode';
import { ModelError } from '../../core/agent/model';
import { parseKey, type Address } from '../../core/model/address';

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
