import { t } from '@vscode/l10n';
import type { ContextUsage } from '../../protocol';
import { formatCost, formatPercent, formatTokens } from '../format';

/** From this share of the window the meter warns that a summary is near. */
const NEARLY_FULL = 0.75;

export function Usage({ usage }: { usage: ContextUsage }) {
  const { messages, tokens, estimated, window, cacheHitRate, costs } = usage;
  const count = (estimated && tokens ? '~' : '') + formatTokens(tokens);

  return (
    <div class="usage" role="group" aria-label={t('Context')}>
      <span>{messages === 1 ? t('1 message') : t('{0} messages', messages)}</span>
      <span>
        {window ? <Meter share={Math.min(1, tokens / window)} /> : null}
        {window ? t('{0} / {1} tokens', count, formatTokens(window)) : t('{0} tokens', count)}
      </span>
      {cacheHitRate !== undefined && (
        <span title={t('The share of input tokens that the provider read from its cache')}>
          {t('{0} cached', formatPercent(cacheHitRate))}
        </span>
      )}
      {costs.length > 0 && (
        <span title={t('The cost of this conversation')}>{costs.map(formatCost).join(' + ')}</span>
      )}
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
