import type { PanelAction } from '../protocol';

/** The buttons that are plain commands, and so work the same in the panel and in Chat. */
export const BUTTON_COMMANDS: Partial<Record<PanelAction, [command: string, ...args: string[]]>> = {
  setUp: ['bread.mend', 'provider'],
  setAddress: ['bread.mend', 'address'],
  setApiKey: ['bread.mend', 'key'],
  pickModel: ['bread.mend', 'model'],
  checkConnection: ['bread.checkConnection'],
  switchModel: ['bread.pickModel'],
  pickThinking: ['bread.pickThinking'],
  pickMode: ['bread.pickMode'],
  openFolder: ['vscode.openFolder'],
  showLog: ['bread.showLog'],
  openProxySettings: ['workbench.action.openSettings', 'http.'],
};
