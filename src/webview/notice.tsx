import { t } from '@vscode/l10n';
import type { Notice } from '../protocol';
import { focusComposer } from './composer/focus';
import { Button, Icon, ToolButton } from './controls';
import { perform } from './host';

export function NoticeBox({ notice, dismissible }: { notice: Notice; dismissible?: boolean }) {
  return (
    <div class={`notice ${notice.level}`}>
      <Icon name={notice.level} />
      <div class="notice-body">
        <p>{notice.text}</p>
        {notice.commands && (
          <dl>
            {notice.commands.map(({ name, description }) => (
              <>
                <dt>/{name}</dt>
                <dd>{description}</dd>
              </>
            ))}
          </dl>
        )}
        {/* The pressed button is about to go, and would take the focus with it. */}
        <div class="buttons" onClick={focusComposer}>
          {notice.buttons.map(({ label, action }, index) => (
            <Button
              key={action}
              look={index === 0 ? 'primary' : undefined}
              label={label}
              onClick={() => perform(action)}
            />
          ))}
        </div>
      </div>
      {dismissible && <ToolButton icon="close" label={t('Dismiss')} onClick={() => perform('dismiss')} />}
    </div>
  );
}
