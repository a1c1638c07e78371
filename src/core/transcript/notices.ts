// What the user is told about how a turn ended, with the buttons that help.
import { t } from '@vscode/l10n';
import type { Notice, PanelAction } from '../../protocol';
import type { Ending } from '../conversation/entries';

const buttonLabels = () =>
  ({
    retry: t('Retry'),
    continue: t('Continue'),
    fork: t('Fork'),
    newConversation: t('New Conversation'),
    setApiKey: t('Set API Key'),
    setUp: t('Change Provider'),
    pickModel: t('Choose Model'),

    openProxySettings: t('Proxy Settings'),
    showLog: t('Show Log'),
    bringHistory: t('Bring Them Here'),
    dismiss: t('Dismiss'),
  }) satisfies Partial<Record<PanelAction, string>>;

type ButtonAction = keyof ReturnType<typeof buttonLabels>;

/** By the kind of failure. Retry is offered for every kind. */
const REMEDIES: Partial<Record<string, ButtonAction[]>> = {
  key: ['setApiKey', 'setUp'],
  balance: ['setUp'],
  context: ['newConversation', 'pickModel'],
  model: ['pickModel'],
  'no-tools': ['pickModel'],
  network: ['setUp'],
  endpoint: ['setUp'],
  proxy: ['openProxySettings'],
  certificate: ['openProxySettings'],
  request: ['showLog'],
  locked: ['fork'],
};

export function notice(level: Notice['level'], text: string, ...actions: ButtonAction[]): Notice {
  return { level, text, buttons: actions.map((action) => ({ action, label: buttonLabels()[action] })) };
}

export const remediesFor = (kind: string) => notice('error', '', ...(REMEDIES[kind] ?? [])).buttons;

/** For a message that never reached the log, so that there is nothing to retry. */
export function refusalFor({ kind, message }: Extract<Ending, { status: 'failed' }>): Notice {
  return notice('error', message, ...(REMEDIES[kind] ?? []));
}

/** An ending that is undefined was cut short by a crash. */
export function noticeFor(ending: Ending | undefined): Notice | undefined {
  switch (ending?.status) {
    case 'done':
      return undefined;
    case 'stopped':
      return notice('info', t('Stopped.'), 'continue');
    case 'paused':
      return notice('warning', ending.message, 'continue');
    case 'failed':
      return notice('error', ending.message, ...(REMEDIES[ending.kind] ?? []), 'retry');
    case undefined:
      return notice('warning', t('This turn was interrupted when the window closed.'), 'continue');
  }
}
