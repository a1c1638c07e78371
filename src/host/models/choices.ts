// What the user chooses among, in their language.
import { l10n } from 'vscode';
import { LISTED_PROVIDERS, type Thinking } from '../../core/model/providers';
import { optionalApi } from './optional-api';

export const EDITOR_MODELS = 'vscode';

export function providerChoices(): { id: string; name: string }[] {
  const editor = { id: EDITOR_MODELS, name: l10n.t('VS Code’s models') };
  return [
    ...LISTED_PROVIDERS.map(({ id, name }) => ({ id, name })),
    ...(optionalApi.lm?.selectChatModels ? [editor] : []),
    { id: 'custom', name: l10n.t('Custom URL') },
  ];
}

export function thinkingLabel(level: Thinking): string {
  switch (level) {
    case 'default':
      return l10n.t('Default');
    case 'off':
      return l10n.t('Off');
    case 'low':
      return l10n.t('Low');
    case 'high':
      return l10n.t('High');
    case 'max':
      return l10n.t('Max');
  }
}
