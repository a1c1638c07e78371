import { t } from '@vscode/l10n';
import type { PanelState } from '../../protocol';
import { Icon, Revealed, ToolButton } from '../controls';
import { perform, post } from '../host';
import { focusComposer } from './focus';

/** What goes on without the user: Accept All, background jobs, and messages that wait for the next step. */
export function Pending({ state: { acceptsEdits, jobs, queue } }: { state: PanelState }) {
  function takeBack(id: string) {
    post({ type: 'takeBack', id });
    focusComposer();
  }

  return (
    <>
      {acceptsEdits && (
        <ul class="pending">
          <li>
            <Icon name="check-all" />
            <span class="ellipsis">{t('Accepting all changes')}</span>
            <ToolButton
              icon="close"
              label={t('Ask About Each Change Again')}
              onClick={() => perform('askAboutEdits')}
            />
          </li>
        </ul>
      )}
      {jobs.length > 0 && (
        <ul class="pending" aria-label={t('Background jobs')}>
          {jobs.map(({ id, command }) => (
            <li key={id} title={t('Running in the background: {0}', command)}>
              <Icon name="terminal" />
              <span class="ellipsis">
                <Revealed text={command} />
              </span>
              <ToolButton
                icon="stop-circle"
                label={t('Stop Job')}
                onClick={() => post({ type: 'stopJob', id })}
              />
            </li>
          ))}
        </ul>
      )}
      {queue.length > 0 && (
        <ul class="pending" aria-label={t('Queued')}>
          {queue.map(({ id, text }) => (
            <li key={id} title={t('Queued for the next step: {0}', text)}>
              <Icon name="clockface" />
              <span class="ellipsis">{text}</span>
              <ToolButton icon="discard" label={t('Take Back')} onClick={() => takeBack(id)} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
