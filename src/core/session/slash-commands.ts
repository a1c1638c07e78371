import fs from 'node:fs';
import { t } from '@vscode/l10n';

export interface SlashCommand {
  name: string;
  description: string;
  /** What may follow the name. */
  hint?: string;
  /** It is sent as a message, to which the agent attaches the skill. */
  skill?: boolean;
}

/** Those without a hint take no words. */
const describeCommands = () => ({
  clear: { description: t('Start a new conversation') },
  compact: { description: t('Summarise earlier messages to make room'), hint: t('[what to keep]') },
  btw: { description: t('Ask a side question that stays out of the conversation'), hint: t('[question]') },
  undo: { description: t('Put back the files that the last turn changed') },
  redo: { description: t('Make the undone changes again') },
  save: { description: t('Name this conversation'), hint: t('[name]') },
  load: { description: t('Open a conversation by its name, or the list'), hint: t('[name]') },
  export: { description: t('Save this conversation as Markdown or JSON Lines') },
  model: { description: t('Choose a model') },
  exit: { description: t('Stop and close the panel') },
  help: { description: t('Show these commands') },
});

export type SlashName = keyof ReturnType<typeof describeCommands>;

export type ParsedInput =
  | { kind: 'message' }
  | { kind: 'command'; name: SlashName; argument: string }
  | { kind: 'unknown'; name: string };

/** The built-in commands, and then the skills whose names are free. */
export function slashCommands(skills: SlashCommand[] = []): SlashCommand[] {
  const own = describeCommands();
  return [
    ...Object.entries(own).map(([name, about]) => ({ name, ...about })),
    ...skills
      .filter(({ name }) => !Object.hasOwn(own, name.toLowerCase()))
      .map((each) => ({ ...each, skill: true })),
  ];
}

export const takesWords = (name: SlashName) => 'hint' in describeCommands()[name];

/** Input that starts with a path, such as "/usr/bin/env is missing" or "/tmp is full", is a message. */
export function parseInput(text: string): ParsedInput {
  const [, word, argument = ''] = /^\/([\w-]*)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  if (word === undefined) return { kind: 'message' };

  const name = word.toLowerCase();
  if (Object.hasOwn(describeCommands(), name)) return { kind: 'command', name: name as SlashName, argument };
  return word && fs.existsSync(`/${word}`) ? { kind: 'message' } : { kind: 'unknown', name: word };
}
