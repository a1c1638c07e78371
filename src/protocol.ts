// The messages between the host and the panel's webview. All text in them is ready to show.
import type { Input as Draft, Mention } from './core/agent/input';

export type { Draft, Mention };

export type HostMessage =
  /** The first answer to `ready`. `strings` is the localisation bundle. */
  | { type: 'init'; strings: Record<string, string>; commands: SlashCommand[]; draft: Draft }
  | { type: 'state'; state: PanelState }
  /** The items on show, by id. Only new and changed items are sent; the webview keeps the rest. */
  | {
      type: 'transcript';
      conversation: string;
      order: string[];
      changed: Item[];
      earlier: boolean;
      later: boolean;
      /** The last few messages before those on show, for Up to recall. */
      saidEarlier: string[];
    }
  /** More of a streaming reply's `text` or `reasoning`, or of a running call's `output`. */
  | { type: 'append'; id: string; field: 'text' | 'reasoning' | 'output'; text: string }
  | { type: 'suggestions'; query: string; mentions: Mention[] }
  /** Adds to the input: a refused or taken-back message, or context from a menu. */
  | { type: 'draft'; draft: Draft }
  | { type: 'focus' };

export type PanelMessage =
  | { type: 'ready' }
  /** A message or a slash command. With `replaces`, it is an edit of that user item. */
  | { type: 'send'; draft: Draft; replaces?: string }
  /** Sent on every change of the input, so that it outlives the webview. */
  | { type: 'draft'; draft: Draft }
  /** A key was pressed in an input. Dialogs wait until typing pauses. */
  | { type: 'typing' }
  | { type: 'focusChanged'; focused: boolean }
  | { type: 'suggest'; query: string }
  | { type: 'page'; to: 'earlier' | 'later' | 'latest' }
  | { type: 'do'; action: PanelAction }
  | { type: 'setUp'; provider: string }
  | { type: 'takeBack'; id: string }
  | { type: 'stopJob'; id: string }
  | { type: 'item'; id: string; action: ItemAction }
  | { type: 'review'; id: string; action: ReviewAction; reason?: string }
  /** `path` is absent for the whole turn. */
  | { type: 'changes'; id: string; action: 'diff' | 'undo' | 'redo'; path?: string }
  | { type: 'openFile'; path: string; line?: number }
  | { type: 'openLink'; url: string }
  | { type: 'code'; action: 'copy' | 'insert'; text: string };

export const PANEL_ACTIONS = [
  'stop',
  'retry',
  'continue',

  'fork',
  'newConversation',
  'toggleReadOnly',
  'askAboutEdits',
  'openFolder',
  'setUp',
  'setApiKey',
  'pickModel',
  'pickThinking',

  'openProxySettings',
  'showLog',
  'bringHistory',
  'dismiss',
] as const;
export type PanelAction = (typeof PANEL_ACTIONS)[number];

export const ITEM_ACTIONS = [
  /** On a reply: answer its message again, as a new version. */
  'retry',
  /** On a message or a reply: go on from here in a new conversation. */
  'fork',
  'previousVersion',
  'nextVersion',
  /** On a command: type it into a normal terminal, without running it. */
  'sendToTerminal',
  /** On a blocked command: open the setting. */
  'openBlockedSetting',
  /** On a shortened item: open all of it in an editor. */
  'openWhole',
] as const;
export type ItemAction = (typeof ITEM_ACTIONS)[number];

/** `ask` opens the dialog again; the others review a change. */
export const REVIEW_ACTIONS = ['accept', 'acceptAll', 'reject', 'diff', 'ask'] as const;
export type ReviewAction = (typeof REVIEW_ACTIONS)[number];

/** Providers commonly refuse images above 5 MB once they are encoded. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_MENTIONS = 20;

export interface SlashCommand {
  name: string;
  description: string;
}

export interface PanelState {
  /** Present while a turn runs. `elapsedMs` is as of this message, since the two clocks may differ. */
  activity?: { label: string; elapsedMs: number };
  queue: { id: string; text: string }[];
  jobs: { id: string; command: string }[];
  /** Shown above the input until dismissed or replaced. */
  banner?: Notice;
  /** Present until there is a model to talk to: the first-run view lists them. */
  providers?: { id: string; name: string }[];
  model: { label: string; thinking?: string };
  usage: ContextUsage;
  readOnly: boolean;
  /** The user chose Accept All in this conversation. */
  acceptsEdits: boolean;
  noFolder: boolean;
  /** The editor's file and selection. It goes with a message unless the user removes its chip. */
  activeFile?: Extract<Mention, { kind: 'file' }>;
}

export interface ContextUsage {
  messages: number;
  tokens: number;
  /** Part of `tokens` is an estimate, not the provider's count. */
  estimated: boolean;
  window?: number;
  /** From 0 to 1, over the conversation. */
  cacheHitRate?: number;
  costs: { amount: number; currency: string }[];
}

export interface Notice {
  level: 'info' | 'warning' | 'error';
  /** Plain text, which may have several lines. */
  text: string;
  buttons: { label: string; action: PanelAction }[];
  /** A table to show under the text. */
  commands?: SlashCommand[];
}

export type Item = UserItem | ReplyItem | CallItem | NoticeItem | SummaryItem | ChangesItem;

/** Which of several edits or retries is on show, from 1. */
export interface Versions {
  index: number;
  count: number;
}

export interface UserItem {
  kind: 'user';
  id: string;
  text: string;
  attachments: string[];
  /** The text is too long to show whole. */
  shortened: boolean;
  versions?: Versions;
}

export interface ReplyItem {
  kind: 'reply';
  id: string;
  text: string;
  reasoning: string;
  streaming: boolean;
  /** It ends its turn, so it offers Copy, Retry and Fork. */
  final: boolean;
  shortened: boolean;
}

export interface CallItem {
  kind: 'call';
  id: string;
  tool: string;
  /** One line: what is about to happen, or what happened. */
  title: string;
  /** `unknown`: the window closed before the result was saved. */
  status: 'waiting' | 'running' | 'ok' | 'failed' | 'denied' | 'blocked' | 'stopped' | 'unknown';
  command?: string;
  /** Unified hunks. */
  diff?: string;
  output: string;
  shortened: boolean;
  /** Present while `waiting`. */
  approval?: {
    id: string;
    /** `review`: Accept and Reject are on the card. `held`, `dialog`: a modal will ask. `ask`: the card offers to open it. */
    stage: 'review' | 'held' | 'dialog' | 'ask';
    /** Why this change asks whatever the settings say. Accept All is then not offered. */
    caution?: string;
  };
}

export interface NoticeItem extends Notice {
  kind: 'notice';
  id: string;
}

/** Marks where older turns were summarised. */
export interface SummaryItem {
  kind: 'summary';
  id: string;
  text: string;
}

/** The files that one turn changed. */
export interface ChangesItem {
  kind: 'changes';
  id: string;
  files: {
    path: string;
    label: string;
    change: 'created' | 'edited' | 'deleted';
    /** Absent for a binary or huge file. */
    lines?: { added: number; removed: number };
    undone: boolean;
    restorable: boolean;
  }[];
  /** Changed files beyond those listed. */
  more: number;
  /** What Undo cannot put back, a sentence each. */
  caveats: string[];
}
