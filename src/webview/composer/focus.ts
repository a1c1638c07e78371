import { createRef } from 'preact';

export const composerField = createRef<HTMLTextAreaElement>();

/** Only when the host asks, or the focus is in the panel already: it never takes focus by itself. */
export function focusComposer(): void {
  composerField.current?.focus();
}
