// Provider, address, key, model. Settings change only at the end, so backing out leaves them as they were.
import { l10n, window } from 'vscode';
import { ModelError } from '../../core/agent/model';
import { parseAddress, type Address } from '../../core/model/address';
import type { ListedModel } from '../../core/model/catalog';
import { LISTED_PROVIDERS } from '../../core/model/providers';
import { EDITOR_MODELS, providerChoices } from './choices';
import { listEditorModels } from './editor-model';
import type { Keys } from './keys';
import { readModelSettings, writeModelSettings } from './model-settings';
import type { Models } from './models';
import { askKey, askModel, askUrl, fetchModels, withoutLinks } from './prompts';

export async function setUp(models: Models, providerId?: unknown): Promise<void> {
  const choices = providerChoices().map(({ id, name }) => ({ id, label: name }));
  const choice =
    choices.find(({ id }) => id === providerId) ??
    (await window.showQuickPick(choices, { title: l10n.t('Choose a provider'), ignoreFocusOut: true }));
  if (!choice) return;
  if (choice.id === EDITOR_MODELS) return setUpEditorModel(models);

  const urls = LISTED_PROVIDERS.find(({ id }) => id === choice.id)?.urls ?? [];
  const baseUrl = await chooseUrl(urls);
  if (baseUrl) await setUpEndpoint(models, baseUrl);
}

async function chooseUrl(urls: string[]): Promise<string | undefined> {
  if (urls.length === 0) return askUrl('');
  if (urls.length === 1) return urls[0];
  return window.showQuickPick(urls, {
    title: l10n.t('Choose the site where you made your key'),
    ignoreFocusOut: true,
  });
}

async function setUpEndpoint(models: Models, baseUrl: string): Promise<void> {
  const address = parseAddress(baseUrl);
  const listed = await connect(address, models.keys);
  if (!listed) return;

  // A wrong path looks like an endpoint that has no model list, so there the user may still name a model.
  if (listed instanceof ModelError && ['network', 'proxy', 'certificate'].includes(listed.kind)) {
    const [retry, change] = [l10n.t('Retry'), l10n.t('Change URL')];
    const answer = await window.showErrorMessage(withoutLinks(listed.message), retry, change);
    const next = answer === change ? await askUrl(baseUrl) : answer && baseUrl;
    if (next) await setUpEndpoint(models, next);
    return;
  }

  const settings = readModelSettings();
  const model = await askModel({
    listed,
    current: settings.baseUrl === baseUrl ? settings.model : undefined,
  });
  if (typeof model !== 'string') return;
  await writeModelSettings({ baseUrl, model });
  await models.choose(undefined);
}

/** Asks for a key until the endpoint takes it. A local server is first tried without one. */
async function connect(address: Address, keys: Keys): Promise<ListedModel[] | Error | undefined> {
  const known = await keys.find(address).catch(() => undefined);
  const ifEmpty = known && l10n.t('Leave empty to keep the present key');
  let typed = address.local ? '' : await askKey(address, { ifEmpty });

  while (typed !== undefined) {
    const listed = await fetchModels(address, typed || known);
    if (listed instanceof ModelError && listed.kind === 'key') {
      typed = await askKey(address, { fault: listed.message });
      continue;
    }
    if (listed && typed) await keys.store(address, typed);
    return listed;
  }
  return undefined;
}

async function setUpEditorModel(models: Models): Promise<void> {
  const editorModels = await listEditorModels();
  if (editorModels.length === 0) {
    throw new Error(
      l10n.t(
        'VS Code has no models of its own. Sign in to Copilot, install an extension that offers models, or choose another provider.',
      ),
    );
  }
  const model = await askModel({ editorModels });
  if (typeof model === 'object') await models.choose(model);
}
