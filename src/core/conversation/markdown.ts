import { t } from '@vscode/l10n';
import { actionOf, callKey, type Entry, type ToolCall } from './entries';

/** A branch, for people to read. */
export function toMarkdown(title: string, branch: readonly Entry[]): string {
  const calls = new Map<string, ToolCall>();
  const blocks = [`# ${title}`];

  for (const entry of branch) {
    switch (entry.type) {
      case 'user':
        blocks.push(`## ${t('You')}`, entry.text);
        for (const { label } of entry.attachments ?? []) blocks.push(quote(t('Attached: {0}', label)));
        blocks.push('## Bread Agent');
        break;
      case 'assistant':
        blocks.push(entry.text);
        entry.calls.forEach((call, index) => calls.set(callKey(entry.id, index), call));
        break;
      case 'result': {
        const call = calls.get(entry.call);
        const action = call && actionOf(call, entry);
        const diff = action?.kind === 'change' ? action.files.map((file) => file.diff).join('\n') : '';
        blocks.push(
          quote(entry.summary),
          fence(`${call?.name ?? ''} ${call?.arguments ?? ''}\n\n${diff || entry.text}`),
        );
        break;
      }
      case 'end':
        if (entry.ending.status === 'stopped') blocks.push(quote(t('Stopped.')));
        else if (entry.ending.status !== 'done') blocks.push(quote(entry.ending.message));
        break;
      case 'summary':
        blocks.push(quote(t('Earlier messages were summarised here.')));
        break;
      case 'restore':
      case 'resume':
      case 'note':
      case 'tools':
      case 'later':
        break;
    }
  }
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

const quote = (text: string) => text.replace(/^/gm, '> ');

/** A code block that no text inside can close. */
export function fence(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const marks = '`'.repeat(longest + 1);
  return `${marks}${language}\n${text.trimEnd()}\n${marks}`;
}
