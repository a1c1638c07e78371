import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Entry, EntryOf } from '../../core/conversation/entries';
import { justWithdrawn, turnAt } from '../../core/conversation/turns';
import type { Session, SessionEvent, TurnResult } from '../../core/session/session';
import { slashCommands, type SlashCommand } from '../../core/session/slash-commands';
import { fence, receiptMarkdown } from '../../core/transcript/as-markdown';
import { notice, noticeFor, remediesFor } from '../../core/transcript/notices';
import { receiptOf, type Receipt } from '../../core/transcript/receipt';
import { describeActivity, type Approval } from '../../core/turn/activity';
import { BUTTON_COMMANDS } from '../button-commands';
import type { Mode } from '../settings';
import { giveBack } from './commands';

/** An install can change thousands of files. */
const MAX_LISTED = 20;

/** The panel's commands that Chat has too. */
const SHARED_COMMANDS = ['clear', 'compact', 'btw', 'undo', 'redo', 'help'];

type Link = [title: string, command: string, ...args: unknown[]];

const ICONS = {
  ok: 'check',
  failed: 'error',
  denied: 'close',
  blocked: 'circle-slash',
  stopped: 'debug-stop',
};
const PLAN_ICONS = { pending: 'circle-large', doing: 'arrow-right', done: 'pass-filled' };

/**
 * Draws a session's events into one Chat response. Only the model's own reply is taken as Markdown. What is
 * written there stays, but for the last line of progress, which goes when anything follows it.
 */
export class ChatResponse implements vscode.Disposable {
  private progress = '';
  /** What is on show of the reply that is coming. After a retry, the rest waits until the reply is whole. */
  private reply = { shown: '', held: false };
  private countdown: NodeJS.Timeout | undefined;

  constructor(
    private readonly stream: vscode.ChatResponseStream,
    private readonly session: Session,
  ) {}

  draw(event: SessionEvent): void {
    switch (event.type) {
      case 'text':
        if (this.reply.held) return this.showActivity();
        this.reply.shown += event.text;
        return this.write(event.text);
      case 'retry':
        this.reply.held ||= this.reply.shown !== '';
        this.countdown ??= setInterval(
          () => this.session.turn?.activity.kind === 'retrying' && this.showActivity(),
          1000,
        );
        return this.showActivity();
      case 'silence':
        return this.offer(event.message, [l10n.t('Check Connection'), 'bread.checkConnection']);
      case 'call':
        return this.session.turn?.approvals.length ? undefined : this.showProgress(event.call.title);
      case 'approval':
        return this.drawReview(event.approval);
      case 'approvalChanged':
        return this.drawQuestion(event.approval);
      case 'entry':
        return this.drawEntry(event.entry);
      case 'output':
      case 'changed':
        return;
      default:
        return this.showActivity();
    }
  }

  finish({ ending, recorded, reply }: TurnResult, mode: Mode): void {
    const { conversation } = this.session;
    const receipt = recorded ? receiptOf(conversation, turnAt(conversation.branch)) : undefined;
    if (receipt) this.drawReceipt(receipt);

    // Chat draws a failure's own message, after all of this.
    const told = recorded ? noticeFor(ending) : undefined;
    if (told && ending.status !== 'failed') this.say(told.text, 'debug-pause');
    const withdrawn = recorded ? justWithdrawn(conversation.branch) : [];
    if (withdrawn.length > 0) {
      giveBack(withdrawn.map(({ text }) => text).join('\n'));
      this.say(
        l10n.t('This message was withdrawn, so the model does not have it. It is back in the input.'),
        'discard',
      );
    }

    const remedies =
      ending.status === 'failed'
        ? remediesFor(ending.kind).filter(({ action }) => action in BUTTON_COMMANDS)
        : [];
    const goOn = told ? notice('info', '', 'continue').buttons : [];
    for (const { label, action } of [...remedies, ...goOn]) this.button(label, 'bread.chatButton', action);
    if (mode === 'readOnly' && ending.status === 'done' && reply) {
      this.button(l10n.t('Carry Out the Plan'), 'bread.chatButton', 'carryOut');
    }
    if (recorded) this.write(row([l10n.t('Continue in Panel'), 'bread.continueInPanel', conversation.id]));
  }

  /** Draws the answer to a side question, which is in no log. */
  async aside(answer: Promise<string>): Promise<void> {
    this.showProgress(l10n.t('Waiting for the model…'));
    try {
      this.write(await answer);
      this.say(l10n.t('This was a side question. The conversation does not keep it.'), 'info');
    } catch (error) {
      this.say((error as Error).message, 'error');
    }
  }

  help(skills: SlashCommand[]): void {
    const commands = [
      { name: 'continue', description: l10n.t('Go on after a pause or a failure') },
      { name: 'mode', description: l10n.t('Choose what may be done without asking') },
      ...slashCommands(skills).filter(({ name, skill }) => skill ?? SHARED_COMMANDS.includes(name)),
    ];
    this.say(l10n.t('Ask about your workspace, and attach files with #.'));
    for (const { name, description } of commands) this.write(`- **/${plain(name)}** ${plain(description)}\n`);
  }

  /** A paragraph of plain text. */
  say(text: string, icon?: string): void {
    this.write(new vscode.MarkdownString(`\n\n${icon ? `$(${icon}) ` : ''}${plain(text)}\n\n`, true));
  }

  dispose(): void {
    clearInterval(this.countdown);
  }

  private drawEntry(entry: Entry) {
    if (entry.type === 'assistant') this.completeReply(entry.text);
    if (entry.type === 'summary') this.say(l10n.t('Earlier messages were summarised here.'), 'fold');
    if (entry.type === 'note' && entry.warning) this.say(entry.warning, 'warning');
    if (entry.type === 'result') this.drawResult(entry);
  }

  private completeReply(text: string) {
    const { shown, held } = this.reply;
    this.reply = { shown: '', held: false };
    if (!held) return;

    if (text.startsWith(shown)) return this.write(text.slice(shown.length));
    this.say(l10n.t('That reply broke off, and the model began again.'), 'sync');
    this.write(text);
  }

  private drawResult({ summary, status, action, plan = [], seen = [] }: EntryOf<'result'>) {
    const sandboxed = action?.kind === 'command' && action.sandboxed;
    this.say(sandboxed ? l10n.t('{0} (sandboxed)', summary) : summary, ICONS[status]);
    for (const item of plan) this.say(item.text, PLAN_ICONS[item.status]);
    for (const { path } of seen) this.stream.reference(vscode.Uri.file(path));
  }

  /** A change waits here. All else is asked in a modal. */
  private drawReview(approval: Approval) {
    const { id, title, action, cautions } = approval;
    if (action.kind !== 'change') return this.showActivity();

    this.say(title, 'edit');
    for (const caution of cautions) this.say(caution, 'warning');
    for (const { target, destination, diff } of action.files) {
      if (action.files.length > 1)
        this.say(destination ? `${target.label} → ${destination.label}` : target.label);
      if (diff) this.write(`${fence(diff, 'diff')}\n\n`);
    }

    const link = (label: string, button: string): Link => [label, 'bread.review', id, button];
    this.offer(
      '',
      link(l10n.t('Accept'), 'accept'),
      link(l10n.t('Reject…'), 'reject'),
      link(l10n.t('Open Diff'), 'diff'),
      ...(cautions.length > 0 ? [] : [link(l10n.t('Accept All in This Conversation'), 'acceptAll')]),
    );
  }

  private drawQuestion({ id, title, closed, phase }: Approval) {
    if (closed.aborted || phase !== 'card') return this.showActivity();
    this.offer(l10n.t('Waiting for your approval: {0}', title), [
      l10n.t('Run or Deny…'),
      'bread.review',
      id,
      'ask',
    ]);
  }

  private drawReceipt(receipt: Receipt) {
    const { turn, files, more, commands, used, caveats } = receipt;
    if (commands.length + used.length + caveats.length > 0) {
      this.write(`\n\n${receiptMarkdown({ ...receipt, files: [], more: 0 })}\n\n`);
    }
    if (files.length === 0) return;

    // Here each file is a link.
    const own = files.filter(({ generated }) => !generated).slice(0, MAX_LISTED);
    this.say(l10n.t('Changed files: {0}', files.length + more), 'diff-multiple');
    for (const { path, label, lines } of own) {
      this.write('- ');
      this.stream.anchor(vscode.Uri.file(path), label);
      this.write(lines ? ` +${lines.added} −${lines.removed}\n` : '\n');
    }

    const link = (label: string, action: string): Link => [
      label,
      'bread.changes',
      this.session.conversation.id,
      turn,
      action,
    ];
    this.say(l10n.t("To put the files back, use Undo. Chat's Restore Checkpoint does not change them."));
    this.write(
      row(link(l10n.t('Show Changes'), 'diff'), link(l10n.t('Undo'), 'undo'), link(l10n.t('Redo'), 'redo')),
    );
  }

  private write(markdown: string | vscode.MarkdownString) {
    this.progress = '';
    this.stream.markdown(markdown);
  }

  private showActivity() {
    const { turn } = this.session;
    if (turn) this.showProgress(describeActivity(turn));
  }

  private showProgress(text: string) {
    if (text !== this.progress) this.stream.progress(plain(text));
    this.progress = text;
  }

  /** Links that go once they are no longer of use, which a button never does. Progress takes Markdown at run time. */
  private offer(text: string, ...links: Link[]) {
    const line = row(...links);
    line.value = `${plain(text)} ${line.value.trim()}`;
    this.progress = '';
    this.stream.progress(line as unknown as string);
  }

  private button(title: string, command: string, ...args: unknown[]) {
    this.stream.button({ title, command, arguments: args });
  }
}

/** Chat gives each button a row of its own and disables it on reload. Links share a row, and last. */
function row(...links: Link[]): vscode.MarkdownString {
  const targets = links.map(
    ([title, command, ...args]) =>
      `[${plain(title)}](command:${command}?${encodeURIComponent(JSON.stringify(args))})`,
  );
  const markdown = new vscode.MarkdownString(`\n\n${targets.join(' · ')}\n\n`);
  markdown.isTrusted = { enabledCommands: links.map(([, command]) => command) };
  return markdown;
}

/** Text that stays text in Markdown. `appendText` would also turn every space into one that does not wrap. */
export function plain(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '\\$&').replaceAll('\n', '  \n');
}
