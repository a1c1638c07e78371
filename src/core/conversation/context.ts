// Which entries of a branch the model is sent.
import type { Entry, EntryOf } from './entries';
import { endingOf, splitTurns } from './turns';

export interface Context {
  /** The first description of the environment. It is part of the system message, so it never changes. */
  environment: string | undefined;
  /** Stands for all that came before `entries`. */
  summary: EntryOf<'summary'> | undefined;
  entries: readonly Entry[];
}

export const ENVIRONMENT = 'environment';

export function contextOf(branch: readonly Entry[]): Context {
  const abandoned = abandonedEntries(branch);
  const environment = branch.find(
    (entry): entry is EntryOf<'note'> =>
      entry.type === 'note' && entry.topic === ENVIRONMENT && !abandoned.has(entry),
  );

  const summary = branch.findLast((entry) => entry.type === 'summary');
  const start = summary ? branch.findIndex((entry) => entry.id === summary.keptFrom || entry === summary) : 0;
  const entries = branch.slice(start).filter((entry) => entry !== environment && !abandoned.has(entry));
  return { environment: environment?.text, summary, entries };
}

/** What the model has been told on a topic, as far as it can still see. */
export function noteOn(topic: string, { environment, entries }: Context): string | undefined {
  const note = entries.findLast(
    (entry): entry is EntryOf<'note'> => entry.type === 'note' && entry.topic === topic,
  );
  return note?.text ?? (topic === ENVIRONMENT ? environment : undefined);
}

/** A message whose request failed before anything ran stays on screen, and is not sent unless retried. */
export function abandonedEntries(branch: readonly Entry[]): Set<Entry> {
  const failed = splitTurns(branch).filter(
    (turn) => endingOf(turn)?.status === 'failed' && !turn.some((entry) => entry.type === 'assistant'),
  );
  return new Set(failed.flat().filter((entry) => entry.type !== 'summary' && entry.type !== 'restore'));
}
