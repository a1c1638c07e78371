// What the host has told the panel. Each item has a cell of its own, so a chunk renders one item.
import type { Draft, HostMessage, Item, Mention, PanelState, SlashCommand } from '../protocol';
import { announce } from './announcements';
import { Cell } from './cell';
import { EMPTY_DRAFT, isCommand, mentionKey, mergeDrafts } from './composer/drafts';
import { post } from './host';

/** A running command shows the end of its output. The host sends the result when it finishes. */
const MAX_LIVE_OUTPUT = 16_000;

/** A draft with images is megabytes long, too much to post on every key. */
const IMAGE_DRAFT_DELAY_MS = 300;

export interface Page {
  conversation: string;
  items: Map<string, Cell<Item>>;
  earlier: boolean;
  later: boolean;
  saidEarlier: string[];
}

export const commands = new Cell<SlashCommand[]>([]);
export const panel = new Cell<PanelState | undefined>(undefined);
export const page = new Cell<Page | undefined>(undefined);
export const draft = new Cell(EMPTY_DRAFT);
export const suggestions = new Cell<{ query: string; mentions: Mention[] } | undefined>(undefined);
export const announcement = new Cell({ text: '' });

/** The running turn, on this page's clock. It starts on sending, before the host has answered. */
export const activity = new Cell<{ label?: string; since: number } | undefined>(undefined);

/** Whether a turn runs, for the many buttons that need not render again when its label changes. */
export const busy = new Cell(false);
activity.watch(() => busy.set(activity.value !== undefined));

/** Whether the view keeps to the end of the conversation. */
export const following = new Cell(true);

let draftTimer: number | undefined;

export function setDraft(next: Draft): void {
  draft.set(next);
  clearTimeout(draftTimer);

  const save = () => post({ type: 'draft', draft: next });
  if (next.mentions.some(({ kind }) => kind === 'image')) draftTimer = setTimeout(save, IMAGE_DRAFT_DELAY_MS);
  else save();
}

export function send(message: Draft, replaces?: string): void {
  if (!busy.value && !isCommand(message.text, commands.value)) activity.set({ since: performance.now() });
  showLatest();
  post({ type: 'send', draft: message, replaces });
}

export function showLatest(): void {
  if (page.value?.later) post({ type: 'page', to: 'latest' });
  following.set(true);
}

export function receive(message: Exclude<HostMessage, { type: 'init' | 'focus' }>): void {
  switch (message.type) {
    case 'state':
      panel.set(message.state);
      syncActivity();
      break;
    case 'transcript':
      turnPage(message);
      break;
    case 'append':
      append(message);
      break;
    case 'suggestions':
      suggestions.set(message);
      break;
    case 'draft':
      addToDraft(message.draft);
  }
}

function addToDraft({ text, mentions }: Draft): void {
  // A message that comes back carries the active file, which has a chip of its own.
  const activeFile = text && panel.value?.activeFile;
  const chosen = mentions.filter((each) => !activeFile || mentionKey(each) !== mentionKey(activeFile));
  setDraft(mergeDrafts(draft.value, { text, mentions: chosen }));

  // If it was refused, no turn has started.
  if (!panel.value?.activity) activity.set(undefined);
}

function syncActivity(): void {
  const turn = panel.value?.activity;
  activity.set(turn && { label: turn.label, since: performance.now() - turn.elapsedMs });
}

function turnPage(message: Extract<HostMessage, { type: 'transcript' }>): void {
  const { conversation, order, earlier, later, saidEarlier } = message;
  const before = page.value;
  const changed = new Map(message.changed.map((item) => [item.id, item]));

  const isLive = before?.conversation === conversation && !before.later;
  const text = announce(message, (id) => before?.items.get(id)?.value, isLive);
  if (text) announcement.set({ text });

  const items = new Map<string, Cell<Item>>();
  for (const id of order) {
    const item = changed.get(id);
    const known = before?.items.get(id);
    if (item) known?.set(item);

    const cell = known ?? (item && new Cell(item));
    if (cell) items.set(id, cell);
  }

  if (before?.conversation !== conversation) following.set(!later);
  page.set({ conversation, items, earlier, later, saidEarlier });
}

function append({ id, field, text }: Extract<HostMessage, { type: 'append' }>): void {
  const cell = page.value?.items.get(id);
  if (!cell) return;

  const item = cell.value;
  if (item.kind === 'call' && field === 'output') {
    cell.set({ ...item, output: (item.output + text).slice(-MAX_LIVE_OUTPUT) });
  } else if (item.kind === 'reply' && field !== 'output') {
    cell.set({ ...item, [field]: item[field] + text });
  }
}
