import { t } from '@vscode/l10n';
import { Revealed } from '../controls';
import { readHunks } from './diff-lines';

const SIGNS = { added: '+', removed: '−', context: '', note: '' };

export function Diff({ hunks }: { hunks: string }) {
  return (
    <div class="diff" role="group" aria-label={t('Diff')} tabIndex={0}>
      {readHunks(hunks).map(({ kind, number, text }) => (
        <div class={`diff-line ${kind}`}>
          <span class="number">{number}</span>
          <span class="sign">{SIGNS[kind]}</span>
          <span>{kind === 'note' ? text || '⋯' : <Revealed text={text} />}</span>
        </div>
      ))}
    </div>
  );
}
