import { t } from '@vscode/l10n';
import type { ChangesItem } from '../../protocol';
import { Button, Icon, Revealed, ToolButton } from '../controls';
import { splitPath } from '../format';
import { post } from '../host';

type ChangedFile = ChangesItem['files'][number];

export function Changes({ item: { id, files, more, caveats } }: { item: ChangesItem }) {
  const count = files.length + more;
  const warnings = caveats.map((caveat) => (
    <p class="hint">
      <Icon name="warning" />
      {caveat}
    </p>
  ));
  if (count === 0) return <>{warnings}</>;

  const title = count === 1 ? t('1 file changed') : t('{0} files changed', count);
  const restorable = files.filter((file) => file.restorable);
  const undone = restorable.every((file) => file.undone);

  return (
    <div class="changes" role="group" aria-label={title}>
      <div class="changes-header">
        <span class="ellipsis">{title}</span>
        {restorable.length > 0 && (
          <Button
            label={undone ? t('Redo') : t('Undo')}
            onClick={() => post({ type: 'changes', id, action: undone ? 'redo' : 'undo' })}
          />
        )}
      </div>
      <ul>
        {files.map((file) => (
          <FileRow key={file.path} id={id} file={file} />
        ))}
      </ul>
      {more > 0 && <p class="hint">{t('And {0} more', more)}</p>}
      {warnings}
    </div>
  );
}

function FileRow({ id, file }: { id: string; file: ChangedFile }) {
  const { path, label, change, lines, undone, restorable } = file;
  const { folder, name } = splitPath(label);
  const [icon, changeName] = {
    created: ['diff-added', t('Created')],
    edited: ['diff-modified', t('Edited')],
    deleted: ['diff-removed', t('Deleted')],
  }[change];

  return (
    <li class={undone ? 'undone' : undefined}>
      <button
        class="changed-file"
        title={t('Open the diff of {0}', label)}
        onClick={() => post({ type: 'changes', id, action: 'diff', path })}
      >
        <span class={`codicon codicon-${icon}`} role="img" aria-label={changeName} />
        <span class="ellipsis">
          <span class="name">
            <Revealed text={name} />
          </span>{' '}
          <span class="detail">
            <Revealed text={folder} />
          </span>
        </span>
        {lines && <span class="lines-added">+{lines.added}</span>}
        {lines && <span class="lines-removed">−{lines.removed}</span>}
      </button>
      <ToolButton
        icon={undone ? 'redo' : 'discard'}
        label={undone ? t('Reapply {0}', label) : t('Revert {0}', label)}
        disabled={!restorable}
        onClick={() => post({ type: 'changes', id, action: undone ? 'redo' : 'undo', path })}
      />
    </li>
  );
}
