import fs from 'node:fs';
import { t } from '@vscode/l10n';
import type { SlashCommand } from '../../protocol';

const describeCommands = () => ({
  clear: t('Start a new conversation'),
  compact: t('Summarise earlier messages to make room'),
  undo: t('Put back the files that the last turn changed'),
  redo: t('Make the undone changes again'),
  save: t('Name this conversation'),
  load: t('Open a conversation by its name, or the list'),
  export: t('Save this conversation as Markdown or JSON Lines'),
  model: t('Choose a model'),
  exit: t('Stop and close the panel'),
  help: t('Show these commands'),
});

export type SlashName = keyof ReturnType<typeof describeCommands>;

export type ParsedInput =
  | { kind: 'message' }
  | { kind: 'command'; name: SlashName; argument: string }
  | { kind: 'unknown'; name: string };

export function slashCommands(): SlashCommand[] {
  return Object.entries(describeCommands()).map(([name, description]) => ({ name, description }));
}

/** Input that starts with a path, such as "/usr/bin/env is missing" or "/tmp is full", is a message. */
export function parseInput(text: string): ParsedInput {
  const [, word, argument = ''] = /^\/([\w-]*)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  if (word === undefined) return { kind: 'message' };

  const name = word.toLowerCase();
  if (Object.hasOwn(describeCommands(), name)) return { kind: 'command', name: name as SlashName, argument };
  return word && fs.existsSync(`/${word}`) ? { kind: 'message' } : { kind: 'unknown', name: word };
}
