import type { PanelAction, PanelMessage } from '../protocol';

declare function acquireVsCodeApi(): { postMessage(message: PanelMessage): void };

const vscode = acquireVsCodeApi();

export function post(message: PanelMessage): void {
  vscode.postMessage(message);
}

export function perform(action: PanelAction): void {
  post({ type: 'do', action });
}
