import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import type { CallItem, ReviewAction } from '../../protocol';
import { focusComposer } from '../composer/focus';
import { Button, CopyButton, Fold, Icon, Revealed, ToolButton } from '../controls';

import { post } from '../host';
import { InlineForm } from '../inline-form';
import { Diff } from './diff';
import { act, OpenWhole } from './messages';

type Approval = NonNullable<CallItem['approval']>;

export function CallCard({ item }: { item: CallItem }) {
  const { id, title, status, command, diff, output, approval } = item;
  const [icon, statusName] = describeStatus(status);

  const heading = (
    <>
      <span class={`codicon codicon-${icon} status-${status}`} role="img" aria-label={statusName} />
      <span class="call-title" title={title}>
        <Revealed text={title} />
      </span>
    </>
  );

  return (
    <div class={approval ? 'call asking' : 'call'} role="group" aria-label={title}>
      <Fold heading={heading} openByDefault={status === 'waiting'}>
        {command !== undefined && <Command id={id} command={command} />}
        {diff && <Diff hunks={diff} />}
        {output && (
          <div class={status === 'running' ? 'output live' : 'output'} tabIndex={0}>
            <pre>{output}</pre>
          </div>
        )}
        {!command && !diff && !output && <p class="hint">{statusName}</p>}
        {item.shortened && <OpenWhole id={id} />}
      </Fold>
      {approval?.caution && (
        <p class="hint">
          <Icon name="warning" />
          {approval.caution}
        </p>
      )}
      {approval && <Decision key={approval.id} approval={approval} hasDiff={diff !== undefined} />}
      {status === 'denied' && command !== undefined && (
        <Button look="link" label={t('Say What to Do Instead')} onClick={focusComposer} />
      )}
      {status === 'blocked' && title.includes('bread.shell.blocked') && (
        <Button look="link" label={t('Edit Blocked Programs')} onClick={act(id, 'openBlockedSetting')} />
      )}
    </div>
  );
}

function describeStatus(status: CallItem['status']): [icon: string, name: string] {
  switch (status) {
    case 'waiting':
      return ['question', t('Waiting')];
    case 'running':
      return ['loading', t('Running')];
    case 'ok':
      return ['check', t('Done')];
    case 'failed':
      return ['error', t('Failed')];
    case 'denied':
      return ['circle-slash', t('Denied')];
    case 'blocked':
      return ['shield', t('Blocked')];
    case 'stopped':
      return ['stop-circle', t('Stopped')];
    case 'unknown':
      return ['warning', t('Outcome unknown')];
  }
}

function Command({ id, command }: { id: string; command: string }) {
  return (
    <div class="code-block command">
      <div class="code-header">
        <span class="ellipsis">{t('Command')}</span>
        <CopyButton label={t('Copy Command')} text={() => command} />
        <ToolButton icon="terminal" label={t('Type into Terminal')} onClick={act(id, 'sendToTerminal')} />
      </div>
      <pre>
        <Revealed text={command} />
      </pre>
    </div>
  );
}

function Decision({ approval, hasDiff }: { approval: Approval; hasDiff: boolean }) {
  const [explaining, setExplaining] = useState(false);
  const review = (action: ReviewAction, reason?: string) =>
    post({ type: 'review', id: approval.id, action, reason });

  // The pressed button is about to go, and would take the focus with it.
  function decide(action: ReviewAction, reason?: string) {
    review(action, reason);
    focusComposer();
  }

  switch (approval.stage) {
    case 'held':
      return <p class="hint">{t('A dialog will ask you when you pause typing.')}</p>;
    case 'dialog':
      return <p class="hint">{t('Waiting for your answer in the dialog.')}</p>;
    case 'ask':
      return (
        <div class="buttons">
          <Button look="primary" label={t('Run or Deny…')} onClick={() => review('ask')} />
        </div>
      );
    case 'review':
      return explaining ? (
        <InlineForm
          label={t('Reason (optional)')}
          submitLabel={t('Reject')}
          onSubmit={(reason) => decide('reject', reason || undefined)}
          onCancel={() => {
            setExplaining(false);
            focusComposer();
          }}
        />
      ) : (
        <div class="buttons">
          <Button look="primary" label={t('Accept')} onClick={() => decide('accept')} />
          <Button label={t('Reject')} onClick={() => decide('reject')} />
          <ToolButton icon="comment" label={t('Reject with a Reason…')} onClick={() => setExplaining(true)} />
          {hasDiff && <ToolButton icon="diff-single" label={t('Open Diff')} onClick={() => review('diff')} />}
          {!approval.caution && (
            <Button
              look="link"
              label={t('Accept All in This Conversation')}
              onClick={() => decide('acceptAll')}
            />
          )}
        </div>
      );
  }
}
