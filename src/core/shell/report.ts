// What a command's output becomes: a result for the model, and live text on its card.
import { t } from '@vscode/l10n';
import type { Outcome, ToolContext } from '../agent/tool';
import { endingForModel, endingForUser, statusOf, summarise } from './endings';
import { excerpt } from './excerpt';
import type { Execution } from './execution';
import type { Job } from './jobs';
import { plainText } from './terminal-text';

/** A card only grows while its call runs. Past this, the terminal is the place to look. */
const MAX_CARD_CHARACTERS = 50_000;

/** The output not yet reported, and then `lastLine`, within the result's limit. */
export async function report(execution: Execution, lastLine: string, context: ToolContext): Promise<string> {
  const output = (await execution.takeOutput()).trimEnd() || '(no output)';
  const room = context.maxCharacters - lastLine.length - 1;
  return `${await excerpt(output, room, context.outputFolder)}\n${lastLine}`;
}

export async function reportJob({ id, command, execution }: Job, context: ToolContext): Promise<Outcome> {
  if (execution.running) {
    return {
      text: await report(execution, `Running as ${id}. Use shell_job to read or stop it.`, context),
      summary: summarise(command, t('left running')),
    };
  }
  const ending = await execution.closed;
  return {
    status: ending.kind === 'stopped' ? undefined : statusOf(ending),
    text: await report(execution, `${id} has ended. ${endingForModel(ending)}`, context),
    summary: summarise(command, endingForUser(ending)),
  };
}

/** Passes output to a card in whole lines, since a progress bar cannot be redrawn there. */
export function cardWriter(show: (text: string) => void): (output: string) => void {
  let room = MAX_CARD_CHARACTERS;
  let unfinished = '';
  return (output) => {
    if (room <= 0) return;
    const text = unfinished + output;
    const lineEnd = text.lastIndexOf('\n') + 1;
    unfinished = text.slice(lineEnd).slice(-MAX_CARD_CHARACTERS);

    const lines = plainText(text.slice(0, lineEnd)).slice(0, room).toWellFormed();
    room -= lines.length;
    if (lines) show(room > 0 ? lines : `${lines}\n${t('The output goes on in the terminal.')}\n`);
  };
}
