// What the user sees of a stretch of the branch. Like the request, it is a function of the log.
import { t } from '@vscode/l10n';
import type { CallItem, ChangesItem, Item, Notice, Versions } from '../../protocol';
import { labelOf } from '../agent/input';
import type { Conversation } from '../conversation/conversation';
import {
  actionOf,
  callKey,
  type Entry,
  type EntryOf,
  type RecordedAction,
  type ToolCall,
} from '../conversation/entries';
import { describeChange } from '../conversation/file-change';
import { endingOf, turnAt } from '../conversation/turns';
import { changesOf, type TurnChanges } from '../session/turn-changes';
import { clip, clipMiddle } from '../text/clip';
import { MAX_CARD_OUTPUT, type Approval } from '../turn/activity';
import type { Turn } from '../turn/turn';
import { notice, noticeFor } from './notices';

/** Longer items are shortened, and open whole in an editor. */
const MAX_MESSAGE = 20_000;
export const MAX_REPLY = 300_000;

const MAX_TITLE = 60;

/** An install can change thousands of files. */
const MAX_LISTED_FILES = 200;

export const CHANGES_SUFFIX = '.changes';

/** The items for the entries from `start` up to `end`. At the branch's end, the live turn follows them. */
export function transcriptOf(
  conversation: Conversation,
  live: Turn | undefined,
  start: number,
  end: number,
): Item[] {
  const { branch } = conversation;
  const items: Item[] = [];

  for (let index = start; index < end;) {
    const turn = turnAt(branch, index);
    const offset = turn.findIndex((entry) => entry === branch[index]);
    const shown = turn.slice(offset, offset + end - index);
    index += shown.length;

    const isLast = turn.at(-1) === branch.at(-1);
    const running = isLast && live !== undefined && !live.sending && !endingOf(turn);
    items.push(...itemsOf(conversation, turn, shown, running));
    if (!running && shown.at(-1) === turn.at(-1))
      items.push(...closingItems(conversation, turn, isLast && !live));
  }

  if (end < branch.length) return joinCutCode(items);
  return joinCutCode([...items, ...(live ? liveItems(live) : []), ...storageNotices(conversation)]);
}

/** A reply that was cut inside a code block is shown as one with its continuation, which is no Markdown alone. */
function joinCutCode(items: Item[]): Item[] {
  const joined: Item[] = [];
  for (const item of items) {
    const cut = joined.at(-1);
    if (
      item.kind === 'reply' &&
      cut?.kind === 'reply' &&
      (cut.text.match(/^ *```/gm)?.length ?? 0) % 2 === 1
    ) {
      // Some models open the block again.
      joined.splice(-1, 1, {
        ...item,
        text: cut.text + item.text.replace(/^\s*```\w+\n/, ''),
        reasoning: cut.reasoning + item.reasoning,
      });
    } else {
      joined.push(item);
    }
  }
  return joined;
}

function itemsOf(conversation: Conversation, turn: Entry[], shown: Entry[], running: boolean): Item[] {
  const results = new Map(
    turn.filter((entry) => entry.type === 'result').map((result) => [result.call, result]),
  );
  const lastReply = turn.findLast((entry) => entry.type === 'assistant');

  return shown.flatMap((entry): Item[] => {
    switch (entry.type) {
      case 'user': {
        const attachments = entry.attachments?.map(({ label }) => label) ?? [];
        return [
          { ...userItem(entry.id, entry.text, attachments), versions: versionsOf(conversation, entry) },
        ];
      }
      case 'assistant': {
        const calls = entry.calls.flatMap((call, index) => {
          const id = callKey(entry.id, index);
          const stillToRun = running && entry === lastReply && !results.has(id);
          return stillToRun ? [] : [callItem(id, call, results.get(id))];
        });
        const final = !running && entry === lastReply && calls.length === 0;
        return entry.text.trim() || entry.reasoning.trim() ? [replyItem(entry, final), ...calls] : calls;
      }
      case 'summary':
        return [{ kind: 'summary', id: entry.id, text: clip(entry.text, MAX_REPLY) }];
      case 'result':
      case 'note':
      case 'end':
      case 'resume':
      case 'restore':
      case 'tools':
      case 'later':
        return [];
    }
  });
}

/** How the turn ended, and what it changed. Only the last turn can be taken up again. */
function closingItems(conversation: Conversation, turn: Entry[], resumable: boolean): Item[] {
  const ending = endingOf(turn);
  const elsewhere = !ending && resumable && conversation.lockedElsewhere;
  const told = elsewhere
    ? notice('info', t('Another window is working in this conversation.'), 'fork')
    : noticeFor(ending);
  const changes = changesOf(conversation, turn);

  return [
    ...(changes ? [changesItem(changes)] : []),
    ...(told ? [noticeItem(`${turn[0]?.id ?? ''}.ending`, resumable ? told : { ...told, buttons: [] })] : []),
  ];
}

function liveItems({ sending, activity, calls }: Turn): Item[] {
  const items: Item[] = sending
    ? [userItem(sending.id, sending.input.text, sending.input.mentions.map(labelOf))]
    : [];

  if (activity.kind === 'replying' && (activity.text || activity.reasoning)) {
    items.push({ ...replyItem(activity, false), streaming: true });
  }
  for (const call of calls) {
    const { output, approval } = call;
    items.push({
      kind: 'call',
      id: call.id,
      tool: call.tool,
      title: call.title,
      status: approval ? 'waiting' : 'running',
      ...drawn(call.action),
      output,
      shortened: false,
      approval: approval && describeApproval(approval),
    });
  }
  return items;
}

function storageNotices({ damagedLines, hasUnsaved }: Conversation): Item[] {
  const items: Item[] = [];
  if (hasUnsaved) {
    const text = t('Part of this conversation is not on disk yet. It will be saved once the disk allows.');
    items.push(noticeItem('unsaved', notice('warning', text)));
  }
  if (damagedLines.length > 0) {
    const lines = clip(damagedLines.join(', '), 80);
    const text = t("Damaged lines in this conversation's file were skipped: {0}. The rest is here.", lines);
    items.push(noticeItem('damaged', notice('warning', text)));
  }
  return items;
}

const noticeItem = (id: string, told: Notice): Item => ({ kind: 'notice', id, ...told });

function userItem(id: string, text: string, attachments: string[]) {
  return {
    kind: 'user' as const,
    id,
    text: clip(text, MAX_MESSAGE),
    attachments,
    shortened: text.length > MAX_MESSAGE,
  };
}

function replyItem({ id, text, reasoning }: { id: string; text: string; reasoning: string }, final: boolean) {
  return {
    kind: 'reply' as const,
    id,
    text: clip(text, MAX_REPLY),
    reasoning: clip(reasoning, MAX_REPLY),
    shortened: Math.max(text.length, reasoning.length) > MAX_REPLY,
    streaming: false,
    final,
  };
}

function callItem(id: string, call: ToolCall, result: EntryOf<'result'> | undefined): CallItem {
  const output = result?.text ?? '';
  const { command, diff } = drawn(actionOf(call, result));
  return {
    kind: 'call',
    id,
    tool: call.name,
    title: result?.summary ?? t('Outcome unknown: {0}', clip(command ?? call.name, MAX_TITLE)),
    status: result?.status ?? 'unknown',
    command,
    diff,
    output: clipMiddle(output, MAX_CARD_OUTPUT),
    shortened: output.length > MAX_CARD_OUTPUT,
  };
}

function drawn(action: RecordedAction) {
  return {
    command: action.kind === 'command' ? action.command : undefined,
    diff: action.kind === 'change' ? action.files.map(({ diff }) => diff).join('\n') : undefined,
  };
}

function describeApproval({ id, action, phase, cautions }: Approval): CallItem['approval'] {
  if (action.kind === 'change') return { id, stage: 'review', caution: cautions.join(' ') || undefined };
  return { id, stage: phase === 'card' ? 'ask' : phase };
}

function changesItem({ turn, changes, undone, caveats }: TurnChanges): ChangesItem {
  const files = changes.slice(0, MAX_LISTED_FILES).map((change) => {
    const { path, label } = change;
    return { path, label, ...describeChange(change), undone: undone.has(path) };
  });
  return { kind: 'changes', id: turn + CHANGES_SUFFIX, files, more: changes.length - files.length, caveats };
}

function versionsOf(conversation: Conversation, message: EntryOf<'user'>): Versions | undefined {
  const versions = conversation.messagesAfter(message.parent);
  return versions.length > 1 ? { index: versions.indexOf(message) + 1, count: versions.length } : undefined;
}
