// The receipt that ends a turn: the files that it changed, with Review and Undo, and what else it did.
import { t } from '@vscode/l10n';
import type { ChangesAction, ReceiptItem } from '../../protocol';
import { Button, Fold, Hint, Icon, LineCounts, Revealed, ToolButton } from '../controls';
import { splitPath } from '../format';
import { panel, post } from '../store';

type ChangedFile = ReceiptItem['files'][number];

/** The last commands say how the work was left. Those before them open on a click. */
const SHOWN_COMMANDS = 3;

export function ReceiptCard({ item }: { item: ReceiptItem }) {
  const { id, files, more, commands, used, caveats } = item;
  const earlier = commands.slice(0, commands.length > SHOWN_COMMANDS + 1 ? -SHOWN_COMMANDS : 0);

  return (
    <div class="receipt" role="group" aria-label={t('Receipt')}>
      {files.length + more > 0 && <Files item={item} />}
      {earlier.length > 0 && (
        <Fold id={`${id}.commands`} heading={<span>{t('{0} earlier commands', earlier.length)}</span>}>
          <Commands commands={earlier} />
        </Fold>
      )}
      {commands.length > 0 && <Commands commands={commands.slice(earlier.length)} />}
      {used.map((line) => (
        <Hint icon="plug">
          <Revealed text={line} />
        </Hint>
      ))}
      {caveats.map((caveat) => (
        <Hint icon="warning">{caveat}</Hint>
      ))}
    </div>
  );
}

function Files({ item: { id, turn, files, more } }: { item: ReceiptItem }) {
  const count = files.length + more;
  const press = (action: ChangesAction) => () => post({ type: 'changes', turn, action });
  const generated = files.filter((file) => file.generated);
  const list = (some: ChangedFile[]) => (
    <ul>
      {some.map((file) => (
        <FileRow key={file.path} turn={turn} file={file} />
      ))}
    </ul>
  );

  const generatedTitle =
    generated.length === 1 ? t('1 generated file') : t('{0} generated files', generated.length);
  return (
    <div class="changes">
      <div class="changes-header">
        <span class="ellipsis">{count === 1 ? t('1 file changed') : t('{0} files changed', count)}</span>
        <div class="buttons">
          <Button label={t('Review')} onClick={press('diff')} />
          <KeepButton turn={turn} onClick={press('keep')} />
          {files.some((file) => file.restorable && !file.undone) && (
            <Button label={t('Undo')} onClick={press('undo')} />
          )}
          {files.some((file) => file.undone || file.partlyUndone) && (
            <Button label={t('Redo')} onClick={press('redo')} />
          )}
        </div>
      </div>
      {list(files.filter((file) => !file.generated))}
      {generated.length > 0 && (
        <Fold id={`${id}.generated`} heading={<span>{generatedTitle}</span>}>
          {list(generated)}
        </Fold>
      )}
      {more > 0 && <Hint>{t('And {0} more', more)}</Hint>}
    </div>
  );
}

/** Apart, so that a new state does not draw every list of files again. */
function KeepButton({ turn, onClick }: { turn: string; onClick: () => void }) {
  return panel.value?.underReview.includes(turn) ? <Button label={t('Keep')} onClick={onClick} /> : null;
}

function FileRow({ turn, file }: { turn: string; file: ChangedFile }) {
  const { path, label, change, lines, undone, restorable } = file;
  const { folder, name } = splitPath(label);
  const icons = {
    created: <Icon name="diff-added" label={t('Created')} />,
    edited: <Icon name="diff-modified" label={t('Edited')} />,
    deleted: <Icon name="diff-removed" label={t('Deleted')} />,
  };

  return (
    <li class={undone ? 'undone' : undefined}>
      <button
        class="changed-file"
        title={t('Review the changes to {0}', label)}
        onClick={() => post({ type: 'changes', turn, action: 'diff', path })}
      >
        {icons[change]}
        <span class="ellipsis">
          <span class="name">
            <Revealed text={name} />
          </span>{' '}
          <span class="detail">
            <Revealed text={folder} />
          </span>
        </span>
        {file.partlyUndone && <span class="tag">{t('partly undone')}</span>}
        {lines && <LineCounts {...lines} />}
      </button>
      <ToolButton
        icon={undone ? 'redo' : 'discard'}
        label={undone ? t('Reapply {0}', label) : t('Revert {0}', label)}
        disabled={!restorable}
        onClick={() => post({ type: 'changes', turn, action: undone ? 'redo' : 'undo', path })}
      />
    </li>
  );
}

function Commands({ commands }: Pick<ReceiptItem, 'commands'>) {
  return (
    <ul class="commands" aria-label={t('Commands')}>
      {commands.map(({ command, outcome, failed, where }) => (
        <li>
          <Icon name={failed ? 'error' : 'terminal'} />
          <code class="ellipsis" title={command}>
            <Revealed text={command} />
          </code>
          <span class="detail">
            {outcome} · {where}
          </span>
        </li>
      ))}
    </ul>
  );
}
