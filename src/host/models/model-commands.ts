import { commands, Disposable, l10n, window } from 'vscode';
import { ModelError } from '../../core/agent/model';
import { parseAddress } from '../../core/model/address';
import { checkConnection } from '../../core/model/check-connection';
import { remediesFor } from '../../core/transcript/notices';
import { BUTTON_COMMANDS } from '../button-commands';
import { withoutLinks } from '../plain-text';
import { listEditorModels } from './editor-model';
import { readModelSettings, writeModelSettings } from './model-settings';
import { thinkingLabel, type Models } from './models';
import { askKey, askModel, askUrl, connecting } from './prompts';
import { setUp } from './set-up';

export function registerModelCommands(models: Models): Disposable {
  const report = (error: unknown) => void showFault(error as Error);
  const register = (name: string, run: (models: Models, argument: unknown) => Promise<unknown>) =>
    commands.registerCommand(name, (argument: unknown) =>
      run(models, argument).then(() => undefined, report),
    );

  return Disposable.from(
    register('bread.setUp', setUp),
    register('bread.setApiKey', setApiKey),
    register('bread.checkConnection', check),
    register('bread.pickModel', pickModel),
    register('bread.pickThinking', pickThinking),
    commands.registerCommand('bread.mend', (what: unknown, provider: unknown) =>
      mend(models, what, provider).catch(report),
    ),
  );
}

/** Behind an error's button. It resolves with true when the message is worth sending again. */
function mend(models: Models, what: unknown, provider: unknown): Promise<boolean> {
  if (what === 'key') return mendKey(models);
  if (what === 'address') return mendAddress(models);
  return what === 'model' ? pickModel(models) : setUp(models, provider);
}

async function mendKey({ keys }: Models): Promise<boolean> {
  const address = parseAddress(readModelSettings().baseUrl);
  const value = await keys.find(address).catch(() => undefined);
  const key = await askKey(address, { value });
  if (key && key !== value) await keys.store(address, key);
  return key !== undefined;
}

async function mendAddress(models: Models): Promise<boolean> {
  const baseUrl = await askUrl(readModelSettings().baseUrl);
  if (!baseUrl) return false;
  await writeModelSettings({ baseUrl });
  // A key stays with its origin, so another host needs its own.
  return models.keys.require(parseAddress(baseUrl)).then(
    () => true,
    () => mendKey(models),
  );
}

async function setApiKey(models: Models): Promise<void> {
  const address = parseAddress(readModelSettings().baseUrl);
  const key = await askKey(address, {
    ifEmpty: l10n.t('Paste the key, or leave empty to remove the stored one'),
  });
  if (key !== undefined) await models.keys.store(address, key);
}

async function check(models: Models): Promise<void> {
  const model = await models.current();
  const { endpoint, model: name } = model.origin;
  const outcome = await connecting(endpoint, (signal) => checkConnection(model, signal).then(() => true));
  if (outcome instanceof ModelError) throw outcome;
  if (!outcome) return;
  void window.showInformationMessage(
    withoutLinks(l10n.t('{0} answers at {1}, and accepts tools.', name, endpoint)),
  );
}

async function pickModel(models: Models): Promise<boolean> {
  const settings = readModelSettings();
  const address = parseAddress(settings.baseUrl);
  const list = async (signal: AbortSignal) =>
    models.connect(settings, await models.keys.require(address)).list(signal);
  const [listed, editorModels] = await Promise.all([connecting(address.url, list), listEditorModels()]);

  // Whatever became of the list, a name can be typed.
  const model = await askModel({ listed: listed ?? [], editorModels, current: settings.model });
  if (!model) return false;
  if (typeof model === 'string') await writeModelSettings({ model });
  await models.choose(typeof model === 'string' ? undefined : model);
  return true;
}

async function pickThinking(models: Models): Promise<void> {
  const { levels, level: inUse } = models.connect(readModelSettings(), undefined).dialect;
  if (models.editorChoice() || levels.length < 2) {
    void window.showInformationMessage(l10n.t('This model has no thinking control.'));
    return;
  }

  const items = levels.map((level) => ({
    level,
    label: thinkingLabel(level),
    description: level === inUse ? l10n.t('In use') : undefined,
  }));
  const picked = await window.showQuickPick(items, { title: l10n.t('How much should the model think?') });
  if (picked) await writeModelSettings({ thinking: picked.level });
}

async function showFault(error: Error): Promise<void> {
  const remedies = remediesFor(error instanceof ModelError ? error.kind : 'endpoint').flatMap(
    ({ label, action }) => {
      const command = BUTTON_COMMANDS[action];
      return command ? [{ title: label, command }] : [];
    },
  );
  const picked = await window.showErrorMessage(withoutLinks(error.message), ...remedies);
  if (picked) await commands.executeCommand(...picked.command);
}
