import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Entry } from '../../core/conversation/entries';
import { fence } from '../../core/transcript/as-markdown';
import { turnAt } from '../../core/conversation/turns';
import { describeActivity, type Approval } from '../../core/turn/activity';
import type { Session, SessionEvent } from '../../core/session/session';
import { slashCommands } from '../../core/session/slash-commands';
import { changesOf } from '../../core/session/turn-changes';
import type { TurnResult } from '../../core/session/session';
import { noticeFor } from '../../core/transcript/notices';
import { BUTTON_COMMANDS } from '../button-commands';

/** An install can change thousands of files. */
const MAX_LISTED_FILES = 20;

/** The panel's commands that Chat has too. */
const SHARED_COMMANDS = ['clear', 'compact', 'undo', 'redo', 'help'];

type Link = [title: string, command: string, ...args: unknown[]];

const ICONS = {
  ok: 'check',
  failed: 'error',
  denied: 'close',
  blocked: 'circle-slash',
  stopped: 'debug-stop',
};

/** Draws a session's events into one Chat response. Only the model's own reply is taken as Markdown. */
export class ChatResponse {
  private progress = '';

  constructor(
    private readonly stream: vscode.ChatResponseStream,
    private readonly session: Session,
  ) {}

  draw(event: SessionEvent): void {
    const { turn } = this.session;
    switch (event.type) {
      case 'text':
        return this.stream.markdown(event.text);
      case 'call':
        return this.showProgress(event.call.title);
      case 'entry':
        return this.drawEntry(event.entry);
      case 'approval':
        return this.drawReview(event.approval);
      case 'approvalChanged':
        if (!event.approval.closed.aborted && event.approval.phase === 'card') {
          this.say(l10n.t('Waiting for your approval: {0}', event.approval.title), 'question');
          this.button(l10n.t('Run or Deny…'), 'bread.review', event.approval.id, 'ask');
        }
        return;
      case 'retry':
        // What was streamed cannot be taken back, so the new attempt is set apart from it.
        return turn && this.say(describeActivity(turn), 'sync');
      case 'request':
      case 'reasoning':
      case 'compacting':
      case 'waiting':
      case 'silence':
        return turn && this.showProgress(describeActivity(turn));
      case 'output':
      case 'working':
      case 'changed':
    }
  }

  finish({ ending, recorded }: TurnResult): void {
    const actions = recorded ? this.drawChanges() : [];
    if (ending.status === 'paused') this.say(ending.message, 'debug-pause');

    for (const { label, action } of noticeFor(ending)?.buttons ?? []) {
      const command = BUTTON_COMMANDS[action];
      if (command) this.button(label, ...command);
    }
    if (recorded)
      this.links(...actions, [
        l10n.t('Continue in Panel'),
        'bread.continueInPanel',
        this.session.conversation.id,
      ]);
  }

  help(): void {
    const commands = [
      { name: 'continue', description: l10n.t('Go on after a pause or a failure') },
      ...slashCommands().filter(({ name }) => SHARED_COMMANDS.includes(name)),
    ];
    this.say(
      l10n.t('Ask about your workspace, and attach files with #. Bread asks before it runs a command.'),
    );
    for (const { name, description } of commands) this.stream.markdown(`- \`/${name}\` ${description}\n`);
  }

  /** A paragraph of plain text. */
  say(text: string, icon?: string): void {
    const paragraph = new vscode.MarkdownString(icon ? `\n\n$(${icon}) ` : '\n\n', true);
    this.stream.markdown(paragraph.appendMarkdown(plain(text)).appendMarkdown('\n\n'));
  }

  private drawEntry(entry: Entry) {
    if (entry.type === 'summary') this.say(l10n.t('Earlier messages were summarised here.'), 'fold');
    if (entry.type !== 'result') return;

    this.say(entry.summary, ICONS[entry.status]);
    for (const { path } of entry.seen ?? []) this.stream.reference(vscode.Uri.file(path));
  }

  /** Commands and reads ask in a modal. A change waits on these buttons. */
  private drawReview({ id, title, action, cautions }: Approval) {
    if (action.kind !== 'change') return;
    const caution = cautions.join(' ');

    this.say(title, 'edit');
    if (caution) this.say(caution, 'warning');
    for (const { target, diff } of action.files) {
      if (action.files.length > 1) this.say(target.label);
      if (diff) this.stream.markdown(`${fence(diff, 'diff')}\n\n`);
    }
    this.button(l10n.t('Accept'), 'bread.review', id, 'accept');
    this.button(l10n.t('Reject…'), 'bread.review', id, 'reject');
    const acceptAll: Link = [l10n.t('Accept All in This Conversation'), 'bread.review', id, 'acceptAll'];
    this.links([l10n.t('Open Diff'), 'bread.review', id, 'diff'], ...(caution ? [] : [acceptAll]));
  }

  /** Returns what can be done with them. */
  private drawChanges(): Link[] {
    const { id, branch } = this.session.conversation;
    const { turn, changes = [], caveats = [] } = changesOf(this.session.conversation, turnAt(branch)) ?? {};

    if (changes.length > 0) this.say(l10n.t('Changed files: {0}', changes.length), 'diff-multiple');
    for (const { path, label, lines } of changes.slice(0, MAX_LISTED_FILES)) {
      this.stream.markdown('- ');
      this.stream.anchor(vscode.Uri.file(path), label);
      this.stream.markdown(lines ? ` +${lines.added} −${lines.removed}\n` : '\n');
    }
    for (const caveat of caveats) this.say(caveat, 'info');

    if (changes.length === 0) return [];
    return [
      [l10n.t('Show Changes'), 'bread.changes', id, turn, 'diff'],
      [l10n.t('Undo'), 'bread.changes', id, turn, 'undo'],
    ];
  }

  private showProgress(text: string) {
    if (text !== this.progress) this.stream.progress(plain(text));
    this.progress = text;
  }

  /** Chat gives each button a row of its own and disables it on reload. Links share a row, and last. */
  private links(...links: Link[]) {
    const targets = links.map(
      ([title, command, ...args]) =>
        `[${plain(title)}](command:${command}?${encodeURIComponent(JSON.stringify(args))})`,
    );
    const row = new vscode.MarkdownString(`\n\n${targets.join(' · ')}\n\n`);
    row.isTrusted = { enabledCommands: links.map(([, command]) => command) };
    this.stream.markdown(row);
  }

  private button(title: string, command: string, ...args: unknown[]) {
    this.stream.button({ title, command, arguments: args });
  }
}

/** Text that stays text in Markdown. `appendText` would also turn every space into one that does not wrap. */
export function plain(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '\\$&').replaceAll('\n', '  \n');
}
