import { t } from '@vscode/l10n';
import { Revealed } from '../controls';
import { readHunks } from './diff-lines';

/** More would stall the panel, and is better read in the diff editor. */
const MAX_LINES = 500;

const SIGNS = { added: '+', removed: '−', context: '', note: '' };

export function Diff({ hunks }: { hunks: string }) {
  const lines = readHunks(hunks);
  const cut = lines.splice(MAX_LINES).length;
  if (cut) lines.push({ kind: 'note', text: t('Lines not shown here: {0}', cut) });

  return (
    <div class="diff" role="group" aria-label={t('Diff')} tabIndex={0}>
      {lines.map(({ kind, number, text }) => (
        <div class={`diff-line ${kind}`}>
          <span class="number">{number}</span>
          <span class="sign">{SIGNS[kind]}</span>
          <span>{kind === 'note' ? text || '⋯' : <Revealed text={text} />}</span>
        </div>
      ))}
    </div>
  );
}
