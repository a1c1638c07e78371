// What each message from the webview does.
import * as vscode from 'vscode';
import { CHANGES_SUFFIX } from '../../core/transcript/items';
import type { Mention, PanelAction, PanelMessage } from '../../protocol';
import { BUTTON_COMMANDS } from '../button-commands';
import { bringLikelyHistory, offerLikelyHistory } from '../history/stranded';
import { insertCode, openFile } from './editor-actions';
import { forkAt, resend, runItemAction } from './item-actions';
import type { Panel } from './panel';
import { showRefusal, submit } from './submit';

const MAX_SUGGESTIONS = 30;

export async function receive(panel: Panel, message: PanelMessage): Promise<unknown> {
  const { view, current, renderer } = panel;

  switch (message.type) {
    case 'ready':
      await renderer.start();
      return offerLikelyHistory(panel);
    case 'send': {
      const original = current.session.conversation.get(message.replaces ?? null);
      if (original?.type === 'user') return resend(panel, original, message.draft.text);
      return message.draft.text.trim() ? submit(panel, message.draft) : undefined;
    }
    case 'draft':
      return view.keepDraft(message.draft);
    case 'typing':
      return panel.dialogs.noteTyping();
    case 'focusChanged':
      return view.noteFocus(message.focused);
    case 'suggest':
      return view.post({
        type: 'suggestions',
        query: message.query,
        mentions: await suggest(panel, message.query),
      });
    case 'page':
      return renderer.page(message.to);
    case 'do':
      return perform(panel, message.action);
    case 'setUp':
      return view.keepingFocus(() => vscode.commands.executeCommand('bread.setUp', message.provider));
    case 'takeBack':
      return current.session.takeBack(message.id);
    case 'stopJob':
      return panel.agent.shell.jobs.stop(message.id);
    case 'item':
      return runItemAction(panel, message.id, message.action);
    case 'review':
      return panel.review.press(message.id, message.action, message.reason);
    case 'changes': {
      const turn = message.id.replace(CHANGES_SUFFIX, '');
      const told = await panel.undo.act(current.session, turn, message.action, message.path);
      // The list itself shows what was undone.
      return current.tell(told?.level === 'info' ? undefined : told);
    }
    case 'openFile':
      return openFile(panel, message.path, message.line);
    case 'openLink':
      return vscode.env.openExternal(vscode.Uri.parse(message.url));
    case 'code':
      return message.action === 'copy'
        ? vscode.env.clipboard.writeText(message.text)
        : insertCode(message.text);
  }
}

async function perform(panel: Panel, action: PanelAction): Promise<unknown> {
  const { current } = panel;
  switch (action) {
    case 'stop':
      return current.session.stop();
    case 'retry':
    case 'continue':
      current.tell(undefined);
      return showRefusal(panel, await current.session.resume());

    case 'fork':
      return forkAt(panel, undefined);
    case 'bringHistory':
      return bringLikelyHistory(panel);
    case 'dismiss':
      return panel.renderer.dismissBanner();
    case 'newConversation':
      return current.show();
    case 'askAboutEdits':
      return current.session.acceptEdits(false);
    case 'setUp':
    case 'setApiKey':
    case 'pickModel':
    case 'pickThinking':
      return panel.view.keepingFocus(() => runButtonCommand(action));
    default:
      return runButtonCommand(action);
  }
}

function runButtonCommand(action: PanelAction) {
  const command = BUTTON_COMMANDS[action];
  return command && vscode.commands.executeCommand(...command);
}

async function suggest({ agent: { finder } }: Panel, query: string): Promise<Mention[]> {
  const found = await finder.findFiles(query, MAX_SUGGESTIONS);
  return found.map(({ path, folder }) => ({ kind: folder ? 'folder' : 'file', path }));
}
