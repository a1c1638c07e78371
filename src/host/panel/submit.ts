// What the user's input does: a message starts a turn, and a slash command is carried out here.
import { l10n } from 'vscode';
import * as vscode from 'vscode';
import type { SendOptions } from '../../core/session/session';
import { parseInput, slashCommands, type SlashName } from '../../core/session/slash-commands';
import type { TurnResult } from '../../core/session/session';
import { notice, refusalFor } from '../../core/transcript/notices';
import type { Draft } from '../../protocol';
import { loadConversation, nameConversation } from '../history/naming';
import type { Panel } from './panel';

const HANDLED: TurnResult = { ending: { status: 'done' }, reply: '', recorded: true };

/** Takes a message or a slash command. Input that goes nowhere comes back to the box, with the reason. */
export async function submit(panel: Panel, draft: Draft, options?: SendOptions): Promise<TurnResult> {
  const { current, view, dialogs } = panel;
  const input = options ? { kind: 'message' as const } : parseInput(draft.text);
  dialogs.noteSent();
  current.tell(undefined);

  if (input.kind === 'command') return (await runSlashCommand(panel, input.name, input.argument)) ?? HANDLED;

  const result =
    input.kind === 'unknown' ? unknownCommand(input.name) : await current.session.send(draft, options);
  if (!result.recorded) view.addToDraft(draft);
  return showRefusal(panel, result);
}

/** A failure that is in the log shows in the transcript. Any other needs the banner. */
export function showRefusal({ current }: Panel, result: TurnResult): TurnResult {
  if (!result.recorded && result.ending.status === 'failed') current.tell(refusalFor(result.ending));
  return result;
}

async function compactNow(panel: Panel): Promise<TurnResult> {
  const result = showRefusal(panel, await panel.current.session.compact());
  if (result.ending.status === 'done' && !result.recorded) {
    panel.current.tell(notice('info', l10n.t('There is nothing to summarise yet.')));
  }
  return result;
}

function unknownCommand(name: string): TurnResult {
  const message = l10n.t('There is no command /{0}. Type /help to see them all.', name);
  return { ending: { status: 'failed', kind: 'other', message }, reply: '', recorded: false };
}

async function runSlashCommand(
  panel: Panel,
  name: SlashName,
  argument: string,
): Promise<TurnResult | undefined> {
  const { current, undo, view } = panel;
  switch (name) {
    case 'clear':
      current.show();
      break;
    case 'compact':
      return compactNow(panel);
    case 'undo':
    case 'redo':
      current.tell(await undo.restoreNext(current.session, name));
      break;
    case 'save':
      await view.keepingFocus(() => nameConversation(panel, argument));
      break;
    case 'load':
      await view.keepingFocus(() => loadConversation(panel, argument));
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
        commands: slashCommands(),
      });
  }
  return undefined;
}
