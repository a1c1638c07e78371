import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import { MAX_MENTIONS, type Mention, type PanelState } from '../../protocol';
import { useCell } from '../cell';
import { Icon, Revealed, ToolButton } from '../controls';
import { perform } from '../host';
import { busy, commands, draft, send, setDraft } from '../store';
import { TextInput } from '../text-input';
import { describeMention, EMPTY_DRAFT, isCommand, mentionKey, mergeDrafts } from './drafts';
import { composerField, focusComposer } from './focus';
import { readImage } from './images';
import { useCompletion } from './use-completion';
import { useRecall } from './use-recall';

export function Composer({ state }: { state: PanelState | undefined }) {
  const current = useCell(draft);
  const running = useCell(busy);
  const completion = useCompletion(current);
  const recall = useRecall();
  const [problem, setProblem] = useState<string>();
  const [declined, setDeclined] = useState<string>();

  // Once removed, the active file's chip stays away until another file or selection is active.
  const taken = [declined, ...current.mentions.map(mentionKey)];
  const activeFile = state?.activeFile && !taken.includes(mentionKey(state.activeFile)) && state.activeFile;
  const sendable = current.text.trim() !== '';

  function submit() {
    const { mentions } = draft.value;
    const text = draft.value.text.trim();
    if (!text) return;

    if (isCommand(text, commands.value)) {
      send({ text, mentions: [] });
      setDraft({ text: '', mentions });
    } else if (mentions.length > MAX_MENTIONS) {
      setProblem(t('A message can carry {0} attachments at most. Remove some to send it.', MAX_MENTIONS));
      return;
    } else {
      send({ text, mentions: [...mentions, ...(activeFile ? [activeFile] : [])].slice(0, MAX_MENTIONS) });
      setDraft(EMPTY_DRAFT);
    }
    setProblem(undefined);
  }

  function paste(event: ClipboardEvent) {
    const images = [...(event.clipboardData?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
    // Office puts a picture of the selection beside its text, and the text is what the user means.
    const types = event.clipboardData?.types ?? [];
    if (!images.length || (types.includes('text/plain') && types.includes('text/html'))) return;

    event.preventDefault();
    setProblem(undefined);
    for (const image of images) {
      readImage(image).then(
        (mention) => setDraft(mergeDrafts(draft.value, { text: '', mentions: [mention] })),
        (error: unknown) => setProblem((error as Error).message),
      );
    }
  }

  const remove = (mention: Mention) =>
    setDraft({ ...current, mentions: current.mentions.filter((other) => other !== mention) });

  return (
    <div class="composer input-box">
      {completion.list}
      <div class="chips">
        {activeFile && (
          <Chip implicit mention={activeFile} onRemove={() => setDeclined(mentionKey(activeFile))} />
        )}
        {current.mentions.map((mention) => (
          <Chip mention={mention} onRemove={() => remove(mention)} />
        ))}
      </div>
      <TextInput
        label={t('Message')}
        placeholder={running ? t('Queue a message') : t('Ask, or describe a task')}
        value={current.text}
        field={composerField}
        popup={completion.popup}
        onChange={(text) => setDraft({ ...draft.value, text })}
        onCaret={completion.setCaret}
        onKey={(event) => completion.onKey(event) || recall(event)}
        onSubmit={submit}
        onPaste={paste}
      />
      {problem && (
        <p class="hint" role="alert">
          <Icon name="error" />
          {problem}
        </p>
      )}
      <div class="toolbar">
        {state && <Options state={state} />}
        <div class="send" onClick={focusComposer}>
          {running && sendable && <ToolButton icon="arrow-up" label={t('Queue')} onClick={submit} />}
          {running ? (
            <ToolButton icon="stop-circle" label={t('Stop')} onClick={() => perform('stop')} />
          ) : (
            <ToolButton icon="arrow-up" label={t('Send')} disabled={!sendable} onClick={submit} />
          )}
        </div>
      </div>
    </div>
  );
}

function Options({ state: { model, readOnly } }: { state: PanelState }) {
  return (
    <div class="options">
      <ToolButton
        icon="chip"
        text={model.label}
        label={t('Model: {0}', model.label)}
        onClick={() => perform('pickModel')}
      />
      {model.thinking && (
        <ToolButton
          icon="lightbulb"
          text={model.thinking}
          label={t('Thinking: {0}', model.thinking)}
          onClick={() => perform('pickThinking')}
        />
      )}
      <ToolButton
        icon={readOnly ? 'lock' : 'unlock'}
        text={readOnly ? t('Read-only') : undefined}
        label={t('Read-only Mode')}
        pressed={readOnly}
        onClick={() => perform('toggleReadOnly')}
      />
    </div>
  );
}

function Chip({
  mention,
  implicit,
  onRemove,
}: {
  mention: Mention;
  implicit?: boolean;
  onRemove: () => void;
}) {
  const { icon, name, full } = describeMention(mention);

  function remove() {
    onRemove();
    focusComposer();
  }

  return (
    <span class={implicit ? 'chip implicit' : 'chip'} title={implicit ? t('Active file: {0}', full) : full}>
      {mention.kind === 'image' ? <img src={mention.dataUrl} alt="" /> : <Icon name={icon} />}
      <span class="ellipsis">
        <Revealed text={name} />
      </span>
      <ToolButton icon="close" label={t('Remove {0}', full)} onClick={remove} />
    </span>
  );
}
