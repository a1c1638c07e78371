import { commands, Disposable, l10n, window } from 'vscode';
import { ModelError } from '../../core/agent/model';
import { parseAddress } from '../../core/model/address';
import { checkConnection } from '../../core/model/check-connection';
import { THINKING_LEVELS, thinkingControl } from '../../core/model/providers';
import { remediesFor } from '../../core/transcript/notices';
import { BUTTON_COMMANDS } from '../button-commands';
import { thinkingLabel } from './choices';
import { listEditorModels } from './editor-model';
import { readModelSettings, writeModelSettings } from './model-settings';
import type { Models } from './models';
import { askKey, askModel, fetchModels, withCancel, withoutLinks } from './prompts';
import { setUp } from './set-up';

export function registerModelCommands(models: Models): Disposable {
  const register = (name: string, run: (models: Models, argument: unknown) => Promise<void>) =>
    commands.registerCommand(name, (argument: unknown) =>
      run(models, argument).catch((error: unknown) => void showFault(error as Error)),
    );

  return Disposable.from(
    register('bread.setUp', setUp),
    register('bread.setApiKey', setApiKey),
    register('bread.checkConnection', check),
    register('bread.pickModel', pickModel),
    register('bread.pickThinking', pickThinking),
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
  const answered = await withCancel(l10n.t('Connecting to {0}…', endpoint), (signal) =>
    checkConnection(model, signal).then(() => true),
  );
  if (!answered) return;
  void window.showInformationMessage(
    withoutLinks(l10n.t('{0} answers at {1}, and accepts tools.', name, endpoint)),
  );
}

async function pickModel(models: Models): Promise<void> {
  const { baseUrl, model: current } = readModelSettings();
  const address = parseAddress(baseUrl);
  const [listed, editorModels] = await Promise.all([
    models.keys.require(address).then(
      (key) => fetchModels(address, key),
      (error: unknown) => error as Error,
    ),
    listEditorModels(),
  ]);

  const model = listed && (await askModel({ listed, editorModels, current }));
  if (typeof model === 'string') await writeModelSettings({ model });
  if (model) await models.choose(typeof model === 'string' ? undefined : model);
}

async function pickThinking(models: Models): Promise<void> {
  const { baseUrl, model, thinking } = readModelSettings();
  const control = !models.editorChoice() && thinkingControl(parseAddress(baseUrl).provider, model);
  if (!control) {
    void window.showInformationMessage(l10n.t('This model has no thinking control.'));
    return;
  }

  const items = THINKING_LEVELS.filter((level) => level === 'default' || control[level]).map((level) => ({
    level,
    label: thinkingLabel(level),
    description: level === thinking ? l10n.t('In use') : undefined,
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
