import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Target } from '../agent/action';
import type { Editor } from '../files/editor';
import { causeOf, explainOpening } from '../files/file-errors';
import { followLinks } from '../files/links';
import { within } from '../files/paths';
import { loadText } from '../files/text-file';
import { unifiedDiff } from '../files/unified-diff';
import type { Workspace } from '../files/workspace';
import { defineTool } from './define-tool';

/** More than anyone can review, or Undo should hold. */
const MAX_ENTRIES = 5000;

type Entry = { path: string; stats: Stats };

export function deleteFile({ workspace, editor }: { workspace: Workspace; editor: Editor }) {
  return defineTool({
    name: 'delete_file',
    does: 'edits',
    description: 'Delete a file, a link, or a folder with all in it.',
    parameters: v.object({ file_path: v.string() }),

    async prepare({ file_path }, { signal }) {
      const named = await workspace.resolveEntry(file_path);
      const { label } = named;
      if (workspace.roots.some((root) => within(named.path, root.path) !== undefined)) {
        throw new Error(`${label} is or holds a workspace folder, so it cannot be deleted.`);
      }

      const inspect = async () => {
        const unsaved = editor.unsavedPaths().find((file) => within(named.path, file) !== undefined);
        if (unsaved)
          throw new Error(
            `${workspace.label(unsaved)} has unsaved changes. Ask the user to save or discard them.`,
          );
        return walk(named, signal).catch((error: unknown) => explainOpening(error, named));
      };
      const entries = await inspect();
      const before = await preview(named, entries, workspace, editor);

      // A folder needs the approval that anything in it would.
      const contents = entries.map((entry) => workspace.describe(entry.path));
      const secret = named.secret || contents.some((each) => each.secret);
      const target = {
        ...named,
        secret,
        configures: named.configures || contents.some((each) => each.configures),
      };

      const remove = async () => {
        const folder = path.dirname(target.path);
        if (fingerprint(await inspect()) !== fingerprint(entries) || (await followLinks(folder)) !== folder) {
          throw new Error(`${label} changed while this call waited, so it was not deleted.`);
        }
        await fs.rm(target.path, { recursive: true, maxRetries: 3 }).catch((error: unknown) => {
          throw new Error(`Could not delete all of ${label}: ${causeOf(error)}.`, { cause: error });
        });
      };

      return {
        title: t('Delete {0}', label),
        action: {
          kind: 'change',
          files: [{ change: 'delete', target, before, after: '', diff: unifiedDiff(before, '') }],
        },
        async run() {
          await remove();
          return { text: `Deleted ${label}.`, summary: t('Deleted {0}', label) };
        },
      };
    },
  });
}

/** The target and all that is in it, without following links. */
async function walk(target: Target, signal: AbortSignal): Promise<Entry[]> {
  const paths = [target.path];
  const entries: Entry[] = [];
  for (const each of paths) {
    signal.throwIfAborted();
    const stats = await fs.lstat(each);
    entries.push({ path: each, stats });
    const names = stats.isDirectory() ? await fs.readdir(each) : [];
    if (paths.length + names.length > MAX_ENTRIES) {
      throw new Error(`it holds over ${MAX_ENTRIES} files, too many to review. Ask the user to delete it`);
    }
    paths.push(...names.sort().map((name) => path.join(each, name)));
  }
  return entries;
}

function fingerprint(entries: Entry[]): string {
  return entries.map(({ path, stats }) => [path, stats.size, stats.mtimeMs, stats.ino].join()).join('\0');
}

/** What the user reviews: a file's text, or the names in a folder. */
async function preview(target: Target, [own, ...inside]: Entry[], workspace: Workspace, editor: Editor) {
  if (!own?.stats.isFile()) return inside.map((entry) => `${workspace.label(entry.path)}\n`).join('');
  const file = await loadText(target, editor).catch(() => undefined);
  return file?.kind === 'saved' ? file.text : '';
}
