import { t } from '@vscode/l10n';
import type { Mention } from '../../protocol';

export function labelOf(mention: Mention): string {
  switch (mention.kind) {
    case 'file':
      return mention.lines ? `${mention.path}:${[...new Set(mention.lines)].join('-')}` : mention.path;
    case 'folder':
      return `${mention.path}/`;
    case 'problems':
      return t('Problems');
    case 'image':
      return mention.name;
  }
}
