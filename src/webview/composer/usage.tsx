// The line under the input, and the breakdown of the context that it opens.
import { t } from '@vscode/l10n';
import { formatPercent, formatTokens, usageLine, type ContextUsage } from '../../protocol';
import { Hint } from '../controls';
import { perform } from '../store';

/** From this share of the window the meter warns that a summary is near. */
const NEARLY_FULL = 0.75;

export function Usage({ usage }: { usage: ContextUsage }) {
  const { tokens, window, breakdown } = usage;

  return (
    <div role="group" aria-label={t('Context')}>
      <div class="usage">
        {window ? <Meter share={Math.min(1, tokens / window)} /> : null}
        <button
          title={t('Show what fills the context')}
          aria-expanded={breakdown !== undefined}
          onClick={() => perform('toggleBreakdown')}
        >
          {usageLine(usage).map(({ text, hint }) => (
            <span title={hint}>{text}</span>
          ))}
        </button>
      </div>
      {breakdown && <Breakdown {...breakdown} />}
    </div>
  );
}

function Breakdown({ parts, notes }: NonNullable<ContextUsage['breakdown']>) {
  const total = parts.reduce((sum, { tokens }) => sum + tokens, 0);

  return (
    <div class="breakdown">
      <dl>
        {parts.map(({ name, tokens }) => (
          <>
            <dt>{name}</dt>
            <dd>
              <progress value={tokens} max={total || 1} aria-hidden="true" />
            </dd>
            <dd>{tokens ? `~${formatTokens(tokens)}` : '0'}</dd>
          </>
        ))}
      </dl>
      {notes.map((note) => (
        <Hint>{note}</Hint>
      ))}
    </div>
  );
}

function Meter({ share }: { share: number }) {
  const percent = Math.round(share * 100);

  return (
    <span
      class={share >= NEARLY_FULL ? 'meter nearly-full' : 'meter'}
      role="meter"
      aria-label={t('Context window used')}
      aria-valuenow={percent}
      title={t('{0} of the context window is used', formatPercent(share))}
    >
      <svg viewBox="0 0 12 12" aria-hidden="true">
        <circle cx="6" cy="6" r="5" />
        <circle cx="6" cy="6" r="5" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
    </span>
  );
}
