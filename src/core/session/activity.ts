import { t } from '@vscode/l10n';
import type { Approval } from '../agent/approval';
import type { ModelErrorKind } from '../agent/model';
import type { PlannedCall, TurnEvent } from '../agent/turn';
import type { Entry } from '../conversation/entries';
import { clipMiddle } from '../text/clip';

export type SessionEvent =
  | TurnEvent
  | { type: 'entry'; entry: Entry }
  /** Another conversation is changing the workspace. */
  | { type: 'waiting' }
  /** Anything else that a face shows: the queue, the branch, the start or end of a turn. */
  | { type: 'changed' };

/** The part of a running turn that is not in the log yet. A face that opens late draws it from here. */
export type Activity =
  | { kind: 'working' }
  | { kind: 'replying'; id: string; text: string; reasoning: string }
  | { kind: 'retrying'; id: string; fault: ModelErrorKind; attempt: number; waitMs: number }
  | { kind: 'compacting' }
  | { kind: 'calling'; call: PlannedCall; output: string; approval?: Approval; waiting?: true };

/** A card shows no more than this of a call's output. */
export const MAX_CARD_OUTPUT = 12_000;

export function advance(activity: Activity, event: SessionEvent): Activity {
  const calling = activity.kind === 'calling' ? activity : undefined;

  switch (event.type) {
    case 'request':
      return { kind: 'replying', id: event.id, text: '', reasoning: '' };
    case 'text':
    case 'reasoning': {
      if (!('id' in activity)) return activity;
      const reply = { text: '', reasoning: '', ...activity, kind: 'replying' as const };
      return { ...reply, [event.type]: reply[event.type] + event.text };
    }
    case 'retry':
      return 'id' in activity ? { ...event, kind: 'retrying', fault: event.kind, id: activity.id } : activity;
    case 'compacting':
      return { kind: 'compacting' };
    case 'call':
      return { kind: 'calling', call: event.call, output: '' };
    case 'approval':
      return calling ? { ...calling, approval: event.approval } : activity;
    case 'approvalChanged':
      return calling?.approval?.closed.aborted ? { ...calling, approval: undefined } : activity;
    case 'waiting':
      return calling ? { ...calling, waiting: true } : activity;
    case 'output':
      return calling
        ? { ...calling, output: clipMiddle(calling.output + event.text, MAX_CARD_OUTPUT) }
        : activity;
    case 'entry':
      return { kind: 'working' };
    case 'changed':
      return activity;
  }
}

export function describeActivity(activity: Activity): string {
  switch (activity.kind) {
    case 'working':
      return t('Working…');
    case 'replying':
      if (activity.text) return t('Writing…');
      return activity.reasoning ? t('Thinking…') : t('Waiting for the model…');
    case 'retrying':
      return t(
        '{0} Waiting {1} s before retry {2}…',
        describeFault(activity.fault),
        Math.ceil(activity.waitMs / 1000),
        activity.attempt,
      );
    case 'compacting':
      return t('Summarising earlier messages…');
    case 'calling':
      if (activity.approval) return t('Waiting for your approval…');
      return activity.waiting && !activity.output
        ? t('Waiting for another conversation to finish…')
        : t('Working…');
  }
}

/** In short, and without advice. If the retries fail, the error says the rest. */
function describeFault(kind: ModelErrorKind): string {
  if (kind === 'rate-limit') return t('The provider is limiting the rate of requests.');
  return kind === 'overload' ? t('The provider is overloaded or has a fault.') : t('The connection failed.');
}
