import { parentsOf } from '../conversation/file-change';
import { isSameFile, tryReadingEntry, type DiskEntry } from './disk-entry';
import type { Difference } from './scan';

/** What the user saves, creates, renames or deletes in the editor while a command runs. */
export class Saves {
  private readonly paths = new Set<string>();
  private readonly folders = new Set<string>();
  /** A saved file is still the user's when the command has moved it. */
  private readonly files: DiskEntry[] = [];

  add(path: string): void {
    this.paths.add(path);
    for (const folder of parentsOf(path)) this.folders.add(folder);
    const entry = tryReadingEntry(path);
    if (entry?.kind === 'file') this.files.push(entry);
  }

  /** The differences that are the command's own. */
  leaveOut(differences: Difference[]): Difference[] {
    return differences.filter(({ path, now }) => {
      const named = this.folders.has(path) || [path, ...parentsOf(path)].some((each) => this.paths.has(each));
      return !named && !(now && this.files.some((file) => isSameFile(file, now)));
    });
  }
}
