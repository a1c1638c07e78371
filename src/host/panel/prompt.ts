// What the user's input does: a message goes to the sender, and a slash command is carried out here.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { TurnResult } from '../../core/session/session';
import { parseInput, slashCommands, takesWords, type SlashName } from '../../core/session/slash-commands';
import type { Skills } from '../../core/skills/skills';
import { notice } from '../../core/transcript/notices';
import type { Draft } from '../../protocol';
import type { Undo } from '../changes/undo';
import type { HistoryPicker } from '../history/picker';
import type { CurrentConversation, InputBox } from './current-conversation';
import type { PanelRenderer } from './renderer';
import type { Sender } from './sender';
import type { PanelView } from './view';

const HANDLED: TurnResult = { ending: { status: 'done' }, reply: '', recorded: true };

/** Whatever is typed is used, or is back in the input afterwards. */
export class Prompt {
  private aside: AbortController | undefined;

  constructor(
    private readonly view: PanelView,
    private readonly current: CurrentConversation,
    private readonly input: InputBox,
    private readonly sender: Sender,
    private readonly renderer: PanelRenderer,
    private readonly picker: HistoryPicker,
    private readonly undo: Undo,
    private readonly skills: Skills,
  ) {}

  async submit(draft: Draft): Promise<TurnResult> {
    this.current.tell(undefined);
    const parsed = parseInput(draft.text);
    if (parsed.kind === 'message') return this.sender.send(draft);

    try {
      if (parsed.kind === 'unknown') {
        if (await this.skills.expand(draft.text)) return await this.sender.send(draft);
        throw new Error(l10n.t('There is no command /{0}. Type /help to see them all.', parsed.name));
      }
      const { name, argument } = parsed;
      if (argument && !takesWords(name)) this.input.add({ text: argument, mentions: [] });
      return (await this.run(name, argument)) ?? HANDLED;
    } catch (error) {
      if (parsed.kind === 'unknown' || takesWords(parsed.name)) this.input.add(draft, { cameBack: true });
      const ending = { status: 'failed' as const, kind: 'other', message: (error as Error).message };
      return this.sender.showRefusal(this.current.session, { ending, reply: '', recorded: false });
    }
  }

  closeAside(): void {
    this.aside?.abort();
    this.renderer.showAside(this.current.session, undefined);
  }

  private async run(name: SlashName, argument: string): Promise<TurnResult | undefined> {
    const { current, view } = this;
    switch (name) {
      case 'clear':
        current.show();
        break;
      case 'compact':
        return this.compact(argument);
      case 'btw':
        return { ...HANDLED, reply: await this.askAside(argument) };
      case 'undo':
      case 'redo':
        current.tell(await this.undo.restoreNext(current.session, name));
        break;
      case 'save':
        await view.keepingFocus(() => this.picker.name(argument));
        break;
      case 'load':
        await view.keepingFocus(() => this.picker.load(argument));
        break;
      case 'export':
        await view.keepingFocus(() => vscode.commands.executeCommand('bread.exportConversation'));
        break;
      case 'model':
        await view.keepingFocus(() => vscode.commands.executeCommand('bread.pickModel'));
        break;
      case 'exit':
        await Promise.all([current.session.stop(), view.close()]);
        break;
      case 'help':
        current.tell({
          ...notice('info', l10n.t('Enter sends, and Shift+Enter breaks the line.')),
          commands: slashCommands(await this.skills.commands()),
        });
    }
    return undefined;
  }

  private async compact(focus: string): Promise<TurnResult> {
    const { session } = this.current;
    const result = this.sender.showRefusal(session, await session.compact({ focus }));
    if (result.recorded) return result;

    if (focus) this.input.add({ text: `/compact ${focus}`, mentions: [] });
    if (result.ending.status === 'done') {
      this.current.tell(notice('info', l10n.t('There is nothing to summarise yet.')));
    }
    return result;
  }

  private async askAside(question: string): Promise<string> {
    if (!question) throw new Error(l10n.t('Type your question after /btw.'));
    this.aside?.abort();
    const { signal } = (this.aside = new AbortController());

    const { session } = this.current;
    let answer = '';
    const show = (done: boolean) =>
      signal.aborted || this.renderer.showAside(session, { question, answer, done });
    function onText(text: string) {
      answer += text;
      show(false);
    }

    try {
      show(false);
      answer = await session.askAside(question, { signal, onText });
      show(true);
    } catch (error) {
      if (signal.aborted) return answer;
      this.closeAside();
      throw error;
    }
    return answer;
  }
}
