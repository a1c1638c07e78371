import { t } from '@vscode/l10n';
import type { ComponentChildren, RefObject, TextareaHTMLAttributes } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './controls';
import { post } from './store';

/** The key code of every key that an input method takes. Safari sets only this on the committing Enter. */
const IME_KEY_CODE = 229;

interface TextInputProps extends Pick<TextareaHTMLAttributes, 'placeholder' | 'onPaste'> {
  label: string;
  value: string;
  field: RefObject<HTMLTextAreaElement>;
  /** The list of completions that is open for this input. */
  popup?: { id: string; activeId?: string };
  onChange: (value: string) => void;
  onCaret?: (offset: number) => void;
  /** Sees each key first, and returns true if it has used it. */
  onKey?: (event: KeyboardEvent) => boolean;
  onSubmit: () => void;
  /** Escape, when there is something of this input's own to cancel. */
  onCancel?: () => void;
}

/** The panel's only text input, so that all of them grow with their text and leave an IME's keys alone. */
export function TextInput(props: TextInputProps) {
  const { label, value, field, popup, onChange, onCaret, onKey, onSubmit, onCancel, ...native } = props;

  function handle(event: KeyboardEvent): boolean {
    if (onKey?.(event)) return true;

    const action = { Enter: onSubmit, Escape: onCancel }[event.key];
    if (!action || event.shiftKey) return false;
    action();
    return true;
  }

  function onKeyDown(event: KeyboardEvent) {
    post({ type: 'typing' });

    // eslint-disable-next-line @typescript-eslint/no-deprecated -- see IME_KEY_CODE
    if (event.isComposing || event.keyCode === IME_KEY_CODE) {
      event.stopPropagation();
    } else if (handle(event)) {
      event.stopPropagation();
      event.preventDefault();
    }
  }

  const reportCaret = () => onCaret?.(field.current?.selectionStart ?? 0);

  return (
    <div class="text-input" data-value={value}>
      <textarea
        {...native}
        ref={field}
        rows={1}
        value={value}
        aria-label={label}
        aria-autocomplete={popup && 'list'}
        aria-controls={popup?.id}
        aria-activedescendant={popup?.activeId}
        onKeyDown={onKeyDown}
        onKeyUp={reportCaret}
        onClick={reportCaret}
        onInput={(event) => {
          onChange(event.currentTarget.value);
          reportCaret();
        }}
      />
    </div>
  );
}

interface InlineFormProps {
  submitLabel: string;
  onSubmit: () => void;
  onCancel: () => void;
  /** The input. */
  children: ComponentChildren;
}

/** An input that the user has opened inside the transcript. It starts with the focus. */
export function InlineForm({ submitLabel, onSubmit, onCancel, children }: InlineFormProps) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.querySelector('textarea')?.focus(), []);

  return (
    <div class="inline-form">
      <div class="input-box" ref={box}>
        {children}
      </div>
      <div class="buttons">
        <Button look="primary" label={submitLabel} onClick={onSubmit} />
        <Button label={t('Cancel')} onClick={onCancel} />
      </div>
    </div>
  );
}
