import { t } from '@vscode/l10n';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './controls';
import { TextInput } from './text-input';

interface InlineFormProps {
  label: string;
  initial?: string;
  submitLabel: string;
  /** Receives the trimmed text, which may be empty. */
  onSubmit: (text: string) => void;
  onCancel: () => void;
}

/** An input that the user has opened inside the transcript. It starts with the focus. */
export function InlineForm({ label, initial = '', submitLabel, onSubmit, onCancel }: InlineFormProps) {
  const [text, setText] = useState(initial);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);

  const submit = () => onSubmit(text.trim());

  return (
    <div class="inline-form">
      <div class="input-box">
        <TextInput
          label={label}
          placeholder={label}
          value={text}
          field={field}
          onChange={setText}
          onSubmit={submit}
          onCancel={onCancel}
        />
      </div>
      <div class="buttons">
        <Button look="primary" label={submitLabel} onClick={submit} />
        <Button label={t('Cancel')} onClick={onCancel} />
      </div>
    </div>
  );
}
