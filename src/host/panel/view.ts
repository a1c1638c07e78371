import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { readAs } from '../../core/text/json';
import type { HostMessage, PanelMessage } from '../../protocol';
import { panelMessageSchema } from './message-schema';

const VIEW = 'bread.panel';

/** Time for the page's HTML to leave this process, which work here would hold up. */
const HANDOVER_MS = 50;

/** The webview's life: its page, its handshake and its focus. */
export class PanelView implements vscode.WebviewViewProvider, vscode.Disposable {
  private readonly received = new vscode.EventEmitter<PanelMessage>();
  readonly onMessage = this.received.event;

  private readonly loading = new vscode.EventEmitter<void>();
  /** The page is on its way, which leaves this process a moment with nothing to do. */
  readonly onLoading = this.loading.event;

  private readonly shown = new vscode.EventEmitter<void>();
  readonly onShown = this.shown.event;

  private readonly registration = vscode.window.registerWebviewViewProvider(VIEW, this, {
    webviewOptions: { retainContextWhenHidden: true },
  });

  private view: vscode.WebviewView | undefined;
  private listening = false;
  private focused = false;
  private wantsFocus = false;

  constructor(private readonly context: vscode.ExtensionContext) {}

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** False until the page has loaded. */
  get ready(): boolean {
    return this.listening;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.context.extensionUri, 'dist');
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.html = panelPage(view.webview, dist);
    setTimeout(() => this.loading.fire(), HANDOVER_MS);

    view.webview.onDidReceiveMessage((data: unknown) => {
      const message = readAs(panelMessageSchema, data);
      if (message) this.received.fire(message);
    });
    view.onDidChangeVisibility(() => view.visible && this.shown.fire());
    view.onDidDispose(() => {
      if (this.view === view) [this.view, this.listening, this.focused] = [undefined, false, false];
    });
  }

  /** Answers the page's `ready`, which comes again whenever VS Code reloads it. */
  greet(init: Omit<Extract<HostMessage, { type: 'init' }>, 'type'>): void {
    this.listening = true;
    this.post({ type: 'init', ...init });
    if (this.wantsFocus) this.post({ type: 'focus' });
    this.wantsFocus = false;
  }

  post(message: HostMessage): void {
    if (this.listening) void this.view?.webview.postMessage(message);
  }

  async reveal({ focus }: { focus: boolean }): Promise<void> {
    this.wantsFocus ||= focus && !this.listening;
    await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: !focus });
    if (focus) this.post({ type: 'focus' });
  }

  /**
   * The view can be dragged to any of three places, and VS Code does not say where it is. Taking it away for a
   * moment closes it anywhere, and brings back what it covered.
   */
  async close(): Promise<void> {
    for (const closing of [true, false])
      await vscode.commands.executeCommand('setContext', 'bread.closing', closing);
  }

  setBadge(tooltip: string | undefined): void {
    // Setting it to undefined leaves the old badge on show in some versions.
    if (this.view && (tooltip ?? this.view.badge))
      this.view.badge = { value: tooltip ? 1 : 0, tooltip: tooltip ?? '' };
  }

  noteFocus(focused: boolean): void {
    this.focused = focused;
  }

  /** Call it before a modal, and what it returns after: a webview does not get its focus back by itself. */
  rememberFocus(): () => void {
    const { focused } = this;
    return () => void (focused && this.visible && this.reveal({ focus: true }));
  }

  /** The same around a picker, unless the user leaves it by a click in an editor. */
  async keepingFocus<T>(ask: () => T): Promise<Awaited<T>> {
    const giveBack = this.rememberFocus();
    const clicked = new AbortController();
    const clicks = vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === vscode.TextEditorSelectionChangeKind.Mouse) clicked.abort();
    });
    try {
      return await ask();
    } finally {
      clicks.dispose();
      if (!clicked.signal.aborted) giveBack();
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.received, this.loading, this.shown).dispose();
  }
}

/** The policy allows the panel's own script and styles, and images given as data. It can request nothing else. */
function panelPage(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomBytes(16).toString('base64');
  const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];

  return `<!doctype html>
<html lang="${vscode.l10n.bundle ? vscode.env.language : 'en'}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Bread Agent</title>
    <link rel="stylesheet" href="${address('panel.css')}">
  </head>
  <body>
    <div id="app"></div>
    <script nonce="${nonce}" src="${address('panel.js')}"></script>
  </body>
</html>`;
}
