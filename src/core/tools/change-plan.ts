// What edit_file and write_file share: from replacements in a text to a plan that the user can review.
import fs from 'node:fs';
import { t } from '@vscode/l10n';
import type { Target } from '../agent/action';
import type { Plan, ToolContext } from '../agent/tool';
import { writeAtomically } from '../files/atomic-write';
import type { Editor } from '../files/editor';
import { newFileEncoding } from '../files/encoding';
import { causeOf } from '../files/file-errors';
import { followLinks } from '../files/links';
import { applyReplacements, type Replacement } from '../files/replacement';
import { splice } from '../files/splice';
import { stampOf } from '../files/stamp';
import { loadText, MAX_TEXT_MB, type LoadedFile } from '../files/text-file';
import { unifiedDiff } from '../files/unified-diff';
import type { Workspace } from '../files/workspace';
import { withNewErrors } from './problems';

export interface Change {
  target: Target;
  /** Undefined where there is none yet. */
  file: LoadedFile | undefined;
  replacements: readonly Replacement[];
  /** How much of the new text the model knows; see `stampOf`. */
  linesSeen: number;
  /** For the model, once it is done. */
  report: string;
}

/** Undefined if there is no such file, on disk or in the editor. */
export async function loadForChange(target: Target, editor: Editor): Promise<LoadedFile | undefined> {
  if (editor.unsavedText(target.path) === undefined && !fs.existsSync(target.path)) return undefined;

  const file = await loadText(target, editor);
  if (file.kind === 'huge') {
    throw new Error(`${target.label} is over ${MAX_TEXT_MB} MB, too large to edit. Use a command instead.`);
  }
  if (file.kind === 'saved' && file.readOnly) {
    throw new Error(`${target.label} is read-only. Ask the user whether to make it writable.`);
  }
  return file;
}

export async function planChange(
  change: Change,
  access: { workspace: Workspace; editor: Editor },
  context: ToolContext,
): Promise<Plan> {
  const { editor } = access;
  const { target, file, replacements } = change;
  const { path, label } = target;
  const before = file?.text ?? '';
  const after = applyReplacements(before, replacements);
  if (!after.isWellFormed() && before.isWellFormed())
    throw new Error('The new text holds half of a surrogate pair.');

  const bytes =
    file?.kind === 'unsaved' ? undefined : splice(file ?? (await emptyFile(target, editor)), replacements);
  const save = async () => {
    const now = await loadForChange(target, editor);
    if (!isSame(file, now) || (await followLinks(path)) !== path) {
      throw new Error(`${label} changed while this call waited, so nothing was written. Read it again.`);
    }
    context.signal.throwIfAborted();
    await (bytes ? writeAtomically(path, bytes) : editor.editUnsaved(path, after)).catch((error: unknown) => {
      throw new Error(`${label} was not saved and is as it was: ${causeOf(error)}.`, { cause: error });
    });
  };

  return {
    title: file ? t('Edit {0}', label) : t('Create {0}', label),
    action: {
      kind: 'change',
      files: [{ change: file ? 'edit' : 'create', target, before, after, diff: unifiedDiff(before, after) }],
    },
    async run({ changed }) {
      const unsaved = bytes
        ? ''
        : ' It had unsaved changes, so it was edited in the editor and is still unsaved: commands see the old file.';
      const text = await withNewErrors(
        change.report + unsaved,
        path,
        () => save().then(changed),
        access,
        context,
      );
      return {
        text,
        summary: !file
          ? t('Created {0}', label)
          : bytes
            ? t('Edited {0}', label)
            : t('Edited {0}, left unsaved', label),
        seen: [{ path, label, stamp: stampOf(after, change.linesSeen) }],
      };
    },
  };
}

async function emptyFile(target: Target, editor: Editor) {
  const encoding = await newFileEncoding(editor.encoding(target.path));
  return { text: '', bytes: encoding.bom, encoding };
}

function isSame(a: LoadedFile | undefined, b: LoadedFile | undefined): boolean {
  if (a?.kind === 'saved' && b?.kind === 'saved') return a.bytes.equals(b.bytes);
  return a?.kind === b?.kind && a?.text === b?.text;
}
