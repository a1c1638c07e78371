import * as vscode from 'vscode';
import { registerPermissionCommands } from '../approvals/permission-commands';
import type { Parts } from '../parts';
import { registerPanelCommands } from './commands';
import { CurrentConversation } from './current-conversation';
import { registerEditorMenus } from './editor-menus';
import { attempt, type Panel } from './panel';
import { receive } from './receive';
import { PanelRenderer } from './renderer';
import type { PanelView } from './view';
import { WindowMemory } from './window-memory';

export function registerPanel(
  context: vscode.ExtensionContext,
  view: PanelView,
  parts: Parts,
): vscode.Disposable {
  const current = new CurrentConversation(parts.agent, new WindowMemory(context));
  const renderer = new PanelRenderer(view, current, parts);
  const panel: Panel = { ...parts, view, current, renderer };

  // Another window may have written to a conversation meanwhile, or the disk may have room again.
  const catchUp = () =>
    attempt(panel, () => Promise.all(parts.sessions.all.map((session) => session.refresh())));

  return vscode.Disposable.from(
    view.onMessage((message) => attempt(panel, () => receive(panel, message))),
    view.onMessage((message) => message.type === 'focusChanged' && message.focused && catchUp()),
    view.onShown(catchUp),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && catchUp()),
    registerPanelCommands(panel),
    registerEditorMenus(panel),
    registerPermissionCommands(parts.agent, parts.settings, () => current.session.conversation),
    renderer,
    current,
  );
}
