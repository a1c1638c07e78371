import { t } from '@vscode/l10n';
import type { Draft, Mention, SlashCommand } from '../../protocol';
import { splitPath } from '../format';

export const EMPTY_DRAFT: Draft = { text: '', mentions: [] };

/** Anything else goes as a message: only the host can tell an unknown command from a path. */
export function isCommand(text: string, commands: SlashCommand[]): boolean {
  const word = /^\/(\S+)/.exec(text)?.[1]?.toLowerCase();
  return commands.some(({ name }) => name === word);
}

export function mergeDrafts(first: Draft, second: Draft): Draft {
  const mentions = new Map([...first.mentions, ...second.mentions].map((each) => [mentionKey(each), each]));
  return { text: [first.text, second.text].filter(Boolean).join('\n'), mentions: [...mentions.values()] };
}

/** Equal for mentions that attach the same thing. */
export function mentionKey(mention: Mention): string {
  return mention.kind === 'image' ? mention.dataUrl : `${mention.kind} ${describeMention(mention).full}`;
}

export function describeMention(mention: Mention): { icon: string; name: string; full: string } {
  switch (mention.kind) {
    case 'file': {
      const lines = mention.lines ? `:${[...new Set(mention.lines)].join('-')}` : '';
      return { icon: 'file', name: splitPath(mention.path).name + lines, full: mention.path + lines };
    }
    case 'folder':
      return { icon: 'folder', name: splitPath(mention.path).name, full: mention.path };
    case 'problems':
      return { icon: 'warning', name: t('Problems'), full: t('Problems') };
    case 'text':
      return { icon: 'file', name: mention.label, full: mention.label };
    case 'image':
      return { icon: 'file-media', name: mention.name, full: mention.name };
  }
}
