import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { t } from '@vscode/l10n';
import type { ProposedChange } from '../agent/action';
import { parentsOf, sameState, type FileState } from '../conversation/file-change';
import type { Editor } from '../files/editor';
import { sameEntry, tryReadingEntry, type DiskEntry } from './disk-entry';
import { isInGitFolder } from './git';
import { stateOfOther, type Recording } from './recording';
import { MAX_CHANGES } from './store';

/** Keeps what an edit or a delete is about to change. Call the result afterwards, to record it. */
export async function trackEdit(
  action: ProposedChange,
  editor: Editor,
  recording: Recording,
): Promise<() => Promise<void>> {
  const { path } = action.target;
  const unsaved = action.change === 'delete' ? undefined : editor.unsavedText(path);
  const buffer = unsaved === undefined ? undefined : await recording.keepUnsaved(unsaved);
  const missingParents = parentsOf(path).filter((parent) => !tryReadingEntry(parent));
  const kept = await keepTree(path, recording);

  return async () => {
    const edited = editor.unsavedText(path);
    if (buffer && edited !== undefined && edited !== unsaved) {
      return recording.add({ path, before: buffer, after: await recording.keepUnsaved(edited) });
    }

    // A buffer that is no longer unsaved was saved with the edit in it.
    for (const parent of missingParents) {
      await recording.add({
        path: parent,
        before: { kind: 'absent' },
        after: stateOfOther(tryReadingEntry(parent)),
      });
    }
    for (const [file, { entry, state }] of kept) {
      const now = tryReadingEntry(file);
      if (state.kind === 'unkept' && entry && now && sameEntry(entry, now)) continue;
      const after = await recording.keepFromDisk(file, now);
      if (!sameState(state, after)) await recording.add({ path: file, before: buffer ?? state, after });
    }
  };
}

/** Breadth first, so that a folder's own files are kept before those of its dependencies. */
async function keepTree(top: string, recording: Recording) {
  const kept = new Map<string, { entry: DiskEntry | undefined; state: FileState }>();
  const paths = [top];
  for (const path of paths) {
    if (kept.size === MAX_CHANGES) {
      recording.noteTooMany();
      break;
    }
    if (isInGitFolder(path)) {
      recording.note(t('Undo never writes to a .git folder, so it cannot put back what changed there.'));
      continue;
    }
    const entry = tryReadingEntry(path);
    kept.set(path, { entry, state: await recording.keepFromDisk(path, entry) });
    if (entry?.kind === 'folder') for (const name of await readdir(path)) paths.push(join(path, name));
  }
  return kept;
}
