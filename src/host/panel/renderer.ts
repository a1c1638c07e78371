import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { SessionEvent } from '../../core/session/session';
import { describeActivity } from '../../core/turn/activity';
import { slashCommands } from '../../core/session/slash-commands';
import { Feed } from '../../core/transcript/feed';
import { notice } from '../../core/transcript/notices';
import { usageOf } from '../../core/transcript/usage';
import type { PanelState } from '../../protocol';
import type { ModelStatus } from '../models/models';
import type { Parts } from '../parts';
import { activeFile, onActiveFileChange } from './active-file';
import type { CurrentConversation } from './current-conversation';
import type { PanelView } from './view';

/** Keeps the webview showing the current conversation and the state around it. */
export class PanelRenderer implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private feed: Feed | undefined;
  private model: ModelStatus | undefined;
  private dismissedWarning: string | undefined;

  constructor(
    private readonly view: PanelView,
    private readonly current: CurrentConversation,
    private readonly parts: Parts,
  ) {
    this.subscriptions = vscode.Disposable.from(
      current.onEvent((event) => this.take(event)),
      view.onLoading(() => current.load()),
      view.onShown(() => view.setBadge(undefined)),
      parts.models.onDidChange(() => void this.refreshModel()),
      parts.agent.shell.jobs.onDidChange(() => this.postState()),
      parts.settings.onDidChange(() => this.postState()),
      onActiveFileChange(() => this.postState()),
    );
  }

  /** The page has loaded, and has nothing yet. */
  async start(): Promise<void> {
    this.view.greet({ strings: l10n.bundle ?? {}, commands: slashCommands() });
    this.restartFeed();
    await this.refreshModel();
  }

  page(to: 'earlier' | 'later' | 'latest'): void {
    this.feed?.page(to);
  }

  dismissBanner(): void {
    if (!this.current.banner) this.dismissedWarning = this.model?.warning;
    this.current.tell(undefined);
  }

  postState(): void {
    if (this.view.ready) this.view.post({ type: 'state', state: this.state() });
  }

  dispose(): void {
    this.feed?.dispose();
    this.subscriptions.dispose();
  }

  private take(event: SessionEvent) {
    if (!this.view.ready) return;
    if (this.feed?.session === this.current.session) this.feed.take(event);
    else this.restartFeed();

    if (this.view.visible) return;
    if (event.type === 'approval') this.view.setBadge(l10n.t('Bread Agent is waiting for you'));
    if (event.type === 'approvalChanged' && !this.isWaiting()) this.view.setBadge(undefined);
    if (event.type === 'entry' && event.entry.type === 'end' && event.entry.ending.status !== 'stopped') {
      this.view.setBadge(l10n.t('Bread Agent has finished'));
    }
  }

  private isWaiting(): boolean {
    return Boolean(this.current.session.turn?.approvals.length);
  }

  private restartFeed() {
    this.feed?.dispose();
    this.feed = new Feed(
      this.current.session,
      (message) => this.view.post(message),
      () => this.postState(),
    );
  }

  private async refreshModel() {
    if (!this.view.ready) return;
    this.model = await this.parts.models.status();
    this.postState();
  }

  private state(): PanelState {
    const { agent, settings } = this.parts;
    const { workspace } = agent;
    const { conversation, turn: live, queue, acceptsEdits } = this.current.session;
    const { label = '', thinking, providers, traits, warning } = this.model ?? {};

    return {
      activity: live && { label: describeActivity(live), elapsedMs: Date.now() - live.since },
      queue: queue.map(({ id, input }) => ({ id, text: input.text })),
      jobs: agent.shell.jobs.list(),
      banner:
        this.current.banner ??
        (warning && warning !== this.dismissedWarning ? notice('warning', warning) : undefined),
      providers,
      model: { label, thinking },
      usage: usageOf(conversation, traits?.contextWindow),
      readOnly: settings.mode === 'readOnly',
      acceptsEdits,
      noFolder: workspace.roots.length === 0,
      activeFile: activeFile(workspace),
    };
  }
}
