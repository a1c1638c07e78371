// How a command ended, in words for the model and for the user.
import { t } from '@vscode/l10n';
import type { Outcome } from '../agent/tool';
import { clip } from '../text/clip';
import type { CommandEnding } from './execution';

/** A card's title is one line. */
const MAX_TITLE_CHARACTERS = 60;

export function endingForModel(ending: CommandEnding): string {
  switch (ending.kind) {
    case 'exited':
      return `Exit code ${ending.code}${ending.signal ? ` (${ending.signal})` : ''}.`;
    case 'unstarted':
      return `The command could not be started: ${ending.reason}`;
    case 'stopped':
      if (ending.cause === 'model') return 'Stopped.';
      if (ending.cause === 'user') return 'The user stopped the command before it finished.';
      return (
        `Timed out after ${Math.round(ending.seconds)} s, and its processes were ended. ` +
        'Run a server, a watcher or a long task with background: true.'
      );
  }
}

export function endingForUser(ending: CommandEnding): string {
  const seconds = ending.seconds < 1 ? Math.ceil(ending.seconds * 10) / 10 : Math.round(ending.seconds);
  switch (ending.kind) {
    case 'exited':
      return t('exit {0}, {1} s', ending.code, seconds);
    case 'unstarted':
      return t('could not start');
    case 'stopped':
      return ending.cause === 'timeout' ? t('timed out, {0} s', seconds) : t('stopped, {0} s', seconds);
  }
}

export function statusOf(ending: CommandEnding): Outcome['status'] {
  if (ending.kind === 'exited' && ending.code === 0) return undefined;
  return ending.kind === 'stopped' && ending.cause !== 'timeout' ? 'stopped' : 'failed';
}

/** Such as "npm test, exit 1, 4 s". */
export function summarise(command: string, result: string): string {
  return t('{0}, {1}', shortCommand(command), result);
}

export function shortCommand(command: string): string {
  return clip(command.trim().replace(/[\s\p{Cc}\p{Cf}]+/gu, ' '), MAX_TITLE_CHARACTERS);
}
