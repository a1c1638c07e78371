import { createRef } from 'preact';

export const composerField = createRef<HTMLTextAreaElement>();

/** Only for the host's `focus` message and for a press in the panel: the panel never takes focus by itself. */
export function focusComposer(): void {
  composerField.current?.focus();
}
