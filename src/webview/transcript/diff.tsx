import { t } from '@vscode/l10n';
import { useMemo } from 'preact/hooks';
import { Revealed } from '../controls';
import { splitPath } from '../format';
import { decorate, readHunks, type DiffLine, type Span } from './diff-lines';

/** More would stall the panel, and is better read in the diff editor. */
const MAX_LINES = 500;

const SIGNS = { added: '+', removed: '−', context: '', note: '' };

/** `label` is the file's, and says which language it is in. */
export function Diff({ hunks, label }: { hunks: string; label: string }) {
  return useMemo(() => {
    const lines = readHunks(hunks);
    const goesOn = hunks.endsWith('\n…') && lines.pop();
    const cut = lines.splice(MAX_LINES).length;
    const spans = decorate(lines, splitPath(label).name.replace(/.*\./, ''));

    return (
      <div class="diff">
        <div class="diff-lines" role="group" aria-label={t('Diff')} tabIndex={0}>
          {lines.map((line, index) => renderLine(line, spans[index] ?? []))}
        </div>
        {/* Outside what scrolls, so that nobody accepts a change without knowing that there is more. */}
        {(goesOn || cut > 0) && (
          <p class="diff-cut">
            {goesOn ? t('The change goes on beyond these lines.') : t('Lines not shown here: {0}', cut)}
          </p>
        )}
      </div>
    );
  }, [hunks, label]);
}

function renderLine({ kind, number, text }: DiffLine, spans: Span[]) {
  return (
    <div class={`diff-line ${kind}`}>
      <span class="number">{number}</span>
      <span class="sign">{SIGNS[kind]}</span>
      <span class="code">{kind === 'note' ? text || '⋯' : spans.map(renderSpan)}</span>
    </div>
  );
}

function renderSpan({ text, scope = '', mark }: Span) {
  const title = mark === 'skipped' ? t('Unchanged text is left out here') : undefined;
  return (
    <span class={`${scope} ${mark ?? ''}`} title={title}>
      <Revealed text={text} />
    </span>
  );
}
