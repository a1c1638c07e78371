// From the difference between two manifests to the record of what a command changed.
import { t } from '@vscode/l10n';
import type { FileState } from '../conversation/file-change';
import { sameEntry } from './disk-entry';
import type { Manifest } from './manifest';
import type { Moves } from './moves';
import type { Originals } from './originals';
import type { Recording } from './recording';
import type { Difference } from './scan';
import { MAX_CHANGES } from './store';

/** A path counts as created or deleted only where the other manifest knows that it was not there. */
export function compare(originals: Originals, after: Manifest): Record<'changed' | 'ignored', Difference[]> {
  const before = originals.manifest;
  const sort = ({ path, old, now }: Difference) => {
    if (old?.kind === 'folder' && now?.kind === 'folder') {
      const seenInside = before.scan.sawInside(path) && after.scan.sawInside(path);
      return seenInside || sameEntry(old, now) ? 'same' : 'ignored';
    }
    if (old) {
      const differs = now ? !sameEntry(old, now) || originals.differs(old) : after.scan.lacks(path);
      if (!differs) return 'same';
      return before.covers(old) ? 'changed' : 'ignored';
    }
    if (now && before.scan.lacks(path)) return after.covers(now) ? 'changed' : 'ignored';
    return now && before.scan.isRecent(now) ? 'ignored' : 'same';
  };

  const sorted = { changed: [], ignored: [], same: [] } as Record<ReturnType<typeof sort>, Difference[]>;
  const differences = after.scan.differences().sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const difference of differences) sorted[sort(difference)].push(difference);
  return sorted;
}

export async function record(
  changed: Difference[],
  originals: Originals,
  moves: Moves,
  recording: Recording,
): Promise<void> {
  if (changed.length > MAX_CHANGES) recording.noteTooMany();
  // What was there before comes first: it is what could be lost.
  const kept = [...changed.filter(({ old }) => old), ...changed.filter(({ old }) => !old)].slice(
    0,
    MAX_CHANGES,
  );

  const states = new Map<string, FileState>();
  for await (const [entry, bytes] of originals.read(kept.flatMap(({ old }) => old ?? []))) {
    states.set(entry.path, await recording.keep(entry, () => Promise.resolve(bytes)));
  }
  // A file that was only renamed is its own copy, as when its repository went with it.
  for (const { path, now } of kept) {
    const source = now?.kind === 'file' ? moves.sourceOf(now) : undefined;
    const renamed =
      source && source.path !== path && source.modified === now?.modified && source.size === now.size;
    if (renamed && !states.has(source.path) && originals.manifest.covers(source)) {
      states.set(source.path, await recording.keepFromDisk(path, source));
    }
  }

  const noCopy = () => Promise.reject(new Error(t('Undo has no copy of some files that a command changed.')));
  for (const { path, old, now } of kept) {
    const relinked = old && now?.kind === 'file' && now.links > 1 && now.inode !== old.inode;
    await recording.add({
      path,
      before: states.get(path) ?? (await recording.keep(old, noCopy)),
      after:
        now && moves.cameIn(now)
          ? recording.unkept(
              t('A file that was moved here from an ignored or outside place stays where it is.'),
            )
          : await recording.keepFromDisk(path, now),
      ...(relinked && { relinked }),
    });
  }
}
