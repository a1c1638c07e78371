import { useRef } from 'preact/hooks';
import { draft, page, setDraft } from '../store';

/** Up and Down walk through earlier messages, from an empty input and until a recalled one is changed. */
export function useRecall(): (event: KeyboardEvent) => boolean {
  const depth = useRef(0);

  return ({ key, shiftKey, target }) => {
    if ((key !== 'ArrowUp' && key !== 'ArrowDown') || shiftKey) return false;

    const { text } = draft.value;
    const history = ['', ...earlierMessages()];
    if (!text) depth.current = 0;
    if (history[depth.current] !== text) return false;

    // Inside a message of several lines the arrows move the caret.
    const caret = (target as HTMLTextAreaElement).selectionStart;
    if ((key === 'ArrowUp' ? text.slice(0, caret) : text.slice(caret)).includes('\n')) return false;

    const next = depth.current + (key === 'ArrowUp' ? 1 : -1);
    const recalled = history[next];
    if (recalled === undefined) return false;

    depth.current = next;
    setDraft({ ...draft.value, text: recalled });
    return true;
  };
}

/** The newest first. */
function earlierMessages(): Set<string> {
  const items = [...(page.value?.items.values() ?? [])].map((cell) => cell.value);
  const shown = items.flatMap((item) =>
    item.kind === 'user' && item.text && !item.shortened ? [item.text] : [],
  );
  return new Set([...(page.value?.saidEarlier ?? []), ...shown].reverse());
}
