import type { PanelAction } from '../protocol';

/** The buttons that are plain commands, and so work the same in the panel and in Chat. */
export const BUTTON_COMMANDS: Partial<Record<PanelAction, [command: string, ...args: string[]]>> = {
  setUp: ['bread.setUp'],
  setApiKey: ['bread.setApiKey'],
  pickModel: ['bread.pickModel'],
  pickThinking: ['bread.pickThinking'],
  toggleReadOnly: ['bread.toggleReadOnly'],
  openFolder: ['vscode.openFolder'],
  showLog: ['bread.showLog'],

  openProxySettings: ['workbench.action.openSettings', 'http.'],
};
