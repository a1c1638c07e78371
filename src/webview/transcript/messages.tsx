import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import type { ItemAction, ReplyItem, UserItem, Versions } from '../../protocol';
import { useCell } from '../cell';
import { focusComposer } from '../composer/focus';
import { Button, CopyButton, Fold, Icon, Revealed, ToolButton } from '../controls';
import { post } from '../host';
import { InlineForm } from '../inline-form';
import { Markdown } from '../markdown/markdown';
import { busy, send } from '../store';

export function UserMessage({ item }: { item: UserItem }) {
  const [editing, setEditing] = useState(false);

  function close() {
    setEditing(false);
    focusComposer();
  }

  function resend(text: string) {
    if (!text) return;
    send({ text, mentions: [] }, item.id);
    close();
  }

  if (editing) {
    return (
      <InlineForm
        label={t('Edit your text')}
        initial={item.text}
        submitLabel={t('Resend')}
        onSubmit={resend}
        onCancel={close}
      />
    );
  }

  return (
    <article class="user" aria-label={t('You')}>
      {item.text && <p class="bubble">{item.text}</p>}
      <div class="chips">
        {item.attachments.map((label) => (
          <span class="chip" title={label}>
            <Icon name="attach" />
            <span class="ellipsis">
              <Revealed text={label} />
            </span>
          </span>
        ))}
      </div>
      {item.shortened && <OpenWhole id={item.id} />}
      <div class="actions">
        {!item.shortened && <IdleButton icon="edit" label={t('Edit')} onClick={() => setEditing(true)} />}
        <ForkButton id={item.id} />
        {item.versions && <VersionSwitch id={item.id} versions={item.versions} />}
      </div>
    </article>
  );
}

export function Reply({ item }: { item: ReplyItem }) {
  const thinking = item.streaming && !item.text;
  const heading = (
    <>
      <Icon name="lightbulb" />
      <span>{thinking ? t('Thinking…') : t('Reasoning')}</span>
    </>
  );

  return (
    <article class="reply" aria-label={t('Bread Agent')} aria-busy={item.streaming}>
      {item.reasoning && (
        <Fold heading={heading}>
          <div class="reasoning">
            <Markdown text={item.reasoning} />
          </div>
        </Fold>
      )}
      {item.text && <Markdown text={item.text} />}
      {item.shortened && <OpenWhole id={item.id} />}
      {item.final && (
        <div class="actions">
          {!item.shortened && <CopyButton label={t('Copy Reply')} text={() => item.text} />}
          <IdleButton icon="refresh" label={t('Retry')} onClick={act(item.id, 'retry')} />
          <ForkButton id={item.id} />
        </div>
      )}
    </article>
  );
}

export function OpenWhole({ id }: { id: string }) {
  return (
    <div class="buttons">
      <Button label={t('Show All in Editor')} onClick={act(id, 'openWhole')} />
    </div>
  );
}

export function act(id: string, action: ItemAction): () => void {
  return () => post({ type: 'item', id, action });
}

function ForkButton({ id }: { id: string }) {
  return <IdleButton icon="repo-forked" label={t('Fork from Here')} onClick={act(id, 'fork')} />;
}

function VersionSwitch({ id, versions: { index, count } }: { id: string; versions: Versions }) {
  return (
    <div class="versions" role="group" aria-label={t('Version {0} of {1}', index, count)}>
      <IdleButton
        icon="chevron-left"
        label={t('Previous Version')}
        disabled={index === 1}
        onClick={act(id, 'previousVersion')}
      />
      {index}/{count}
      <IdleButton
        icon="chevron-right"
        label={t('Next Version')}
        disabled={index === count}
        onClick={act(id, 'nextVersion')}
      />
    </div>
  );
}

/** A button that would pull the conversation from under a running turn, and so waits for its end. */
function IdleButton(props: Parameters<typeof ToolButton>[0]) {
  return <ToolButton {...props} disabled={useCell(busy) || props.disabled} />;
}
