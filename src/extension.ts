import { config as configureStrings } from '@vscode/l10n';
import * as vscode from 'vscode';
import { History } from './core/conversation/history';
import { Workspace } from './core/files/workspace';
import type { Services } from './core/session/services';
import { Sessions } from './core/session/sessions';
import { Jobs } from './core/shell/jobs';
import { ApprovalDialogs } from './host/approvals/approval-dialogs';
import { CommandRules } from './host/approvals/command-rules';
import { Review } from './host/changes/review';
import { Undo } from './host/changes/undo';
import { registerChatCommands } from './host/chat/commands';
import { registerParticipant } from './host/chat/participant';
import { VsCodeEditor } from './host/editor/vscode-editor';
import { Log } from './host/log';
import { registerChatProvider } from './host/models/chat-provider';
import { registerModelCommands } from './host/models/model-commands';
import { Models } from './host/models/models';
import { registerPanel } from './host/panel/register';
import { PanelView } from './host/panel/view';
import { ReadOnlyDocuments } from './host/read-only-documents';
import { Settings } from './host/settings';
import { AgentTerminals } from './host/terminal/agent-terminals';
import type { Toolbox } from './host/toolbox';

let stopAllTurns: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  configureStrings({ contents: vscode.l10n.bundle ?? {} });

  const workspace = new Workspace(openFolders);
  const editor = new VsCodeEditor();
  const terminals = new AgentTerminals();
  const jobs = new Jobs(terminals);
  const models = new Models(context);
  const rules = new CommandRules(context.globalState);
  const settings = new Settings(context.workspaceState, rules);

  let loading: Promise<Toolbox> | undefined;
  const toolbox = () =>
    (loading ??= import('./host/toolbox').then(({ createToolbox }) =>
      createToolbox(context, { workspace, editor, jobs, terminals, settings }),
    ));

  const log = new Log(context.extension);
  const view = new PanelView(context);
  const documents = new ReadOnlyDocuments();
  const dialogs = new ApprovalDialogs({
    rules,
    documents,
    unsaved: () => editor.unsavedPaths().map((path) => workspace.label(path)),
    restoreFocus: () => view.rememberFocus(),
  });

  const storage = vscode.Uri.joinPath(context.globalStorageUri, 'history').fsPath;
  const services: Services = {
    workspace,
    history: new History(storage, () => workspace.roots.map((root) => root.path)),
    model: () => models.current(),
    toolbox,
    permissions: (conversationId) => settings.permissions(conversationId),
    maxSteps: () => settings.maxSteps,
  };
  const sessions = new Sessions(services, (event, { conversation }) => {
    log.event(event);
    if (event.type === 'approval') dialogs.ask(event.approval, conversation.id);
  });
  stopAllTurns = () => sessions.stopAll();

  const review = new Review(sessions, dialogs, documents);
  const undo = new Undo(documents);
  const parts = { sessions, models, settings, rules, jobs, toolbox, dialogs, review, undo, documents, log };

  context.subscriptions.push(
    vscode.Disposable.from(editor, jobs, terminals, models, log, view, documents, dialogs),
    registerPanel(context, view, parts),
    registerParticipant(parts, vscode.Uri.joinPath(context.extensionUri, 'media/icon.png')),
    registerChatCommands(parts),
    registerChatProvider(models),
    registerModelCommands(models),
  );
}

/** Lets running turns record how far they got. */
export async function deactivate(): Promise<void> {
  await stopAllTurns?.();
}

function openFolders() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ name, uri }) => ({ name, path: uri.fsPath }));
}
