import { t } from '@vscode/l10n';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Draft, Mention } from '../../protocol';
import { useCell } from '../cell';
import { Icon, Revealed } from '../controls';
import { splitPath } from '../format';
import { post } from '../host';
import { commands, setDraft, suggestions } from '../store';
import { describeMention, mergeDrafts } from './drafts';
import { composerField } from './focus';
import { findTrigger } from './trigger';

const LIST_ID = 'completions';

interface Option {
  icon?: string;
  name: string;
  detail: string;
  /** Replaces the trigger and its query. */
  text: string;
  mention?: Mention;
}

/** The list that `/` and `@` open above the input. */
export function useCompletion(draft: Draft) {
  const [caret, setCaret] = useState(0);
  const [index, setIndex] = useState(0);
  const [dismissedAt, setDismissedAt] = useState<number>();
  const found = useCell(suggestions);

  const attached = draft.mentions.map((mention) => describeMention(mention).full);
  const typed = findTrigger(draft.text, caret, attached);
  const trigger = typed?.start === dismissedAt ? undefined : typed;

  useLayoutEffect(() => setDismissedAt(undefined), [typed?.start]);
  useLayoutEffect(() => {
    setIndex(0);
    if (trigger?.kind === 'mention') post({ type: 'suggest', query: trigger.query });
    else suggestions.set(undefined);
  }, [trigger?.kind, trigger?.query]);

  let options: Option[] = [];
  if (trigger?.kind === 'command') options = commandOptions(trigger.query);
  if (trigger?.kind === 'mention' && found) options = mentionOptions(found.query, found.mentions);

  const active = options[index] ?? options[0];
  const activeId = active ? `${LIST_ID}-${options.indexOf(active)}` : '';
  useLayoutEffect(() => document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' }), [activeId]);

  function pick({ text, mention }: Option) {
    const field = composerField.current;
    if (!trigger || !field) return;

    field.setRangeText(`${text} `, trigger.start, trigger.start + trigger.query.length + 1, 'end');
    setCaret(field.selectionStart);
    setDraft(mergeDrafts({ ...draft, text: field.value }, { text: '', mentions: mention ? [mention] : [] }));
  }

  function onKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!trigger || !active || shiftKey) return false;

    if (key === 'ArrowDown' || key === 'ArrowUp') {
      setIndex((options.indexOf(active) + (key === 'ArrowUp' ? options.length - 1 : 1)) % options.length);
    } else if (key === 'Escape') {
      setDismissedAt(trigger.start);
    } else if (key === 'Tab' || (key === 'Enter' && (active.mention || active.text !== draft.text))) {
      // The list of an older query stays up so as not to flicker, but it is not what the user asked for.
      if (trigger.kind === 'command' || found?.query === trigger.query) pick(active);
    } else {
      return false;
    }
    return true;
  }

  const list = active && (
    <ul class="completions" id={LIST_ID} role="listbox" aria-label={t('Suggestions')}>
      {options.map((option, position) => (
        <li
          id={`${LIST_ID}-${position}`}
          role="option"
          aria-selected={option === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => pick(option)}
        >
          {option.icon && <Icon name={option.icon} />}
          <span class="ellipsis">
            <Revealed text={option.name} /> <span class="detail">{option.detail}</span>
          </span>
        </li>
      ))}
    </ul>
  );

  return { list, popup: active && { id: LIST_ID, activeId }, onKey, setCaret };
}

function commandOptions(query: string): Option[] {
  return commands.value
    .filter(({ name }) => name.startsWith(query.toLowerCase()))
    .map(({ name, description }) => ({ name: `/${name}`, detail: description, text: `/${name}` }));
}

function mentionOptions(query: string, found: Mention[]): Option[] {
  const mentions: Mention[] = found.filter(({ kind }) => kind !== 'problems');
  if (['problems', t('Problems').toLowerCase()].some((name) => name.startsWith(query.toLowerCase()))) {
    mentions.splice(query ? mentions.length : 0, 0, { kind: 'problems' });
  }

  return mentions.map((mention) => {
    const { icon, name, full } = describeMention(mention);
    const detail = 'path' in mention ? splitPath(mention.path).folder : t('Current errors and warnings');
    return { icon, name, detail, text: `@${full}`, mention };
  });
}
