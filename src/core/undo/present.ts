import { readFile } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { sameState, type FileState } from '../conversation/file-change';
import type { Editor } from '../files/editor';
import { decodeText } from '../files/encoding';
import { readEntry } from './disk-entry';
import { stateOfOther } from './recording';
import { hashOf, MAX_FILE_BYTES } from './store';

/** What is at a path now, on disk and in the editor. */
export class Present {
  static readonly NOTHING = new Present({ kind: 'absent' }, undefined, undefined, 'utf8');

  private constructor(
    readonly disk: FileState,
    readonly bytes: Buffer | undefined,
    readonly unsaved: string | undefined,
    private readonly preferredEncoding: string,
  ) {}

  static async at(path: string, editor: Editor): Promise<Present> {
    const entry = readEntry(path);
    const bytes = entry?.kind === 'file' && entry.size <= MAX_FILE_BYTES ? await readFile(path) : undefined;
    const disk: FileState =
      entry && bytes ? { kind: 'file', hash: hashOf(bytes), mode: entry.mode } : stateOfOther(entry);
    if (disk.kind === 'unkept')
      throw new Error(t('What is there now is too large to keep a copy of, or is no ordinary file.'));
    return new Present(
      disk,
      bytes,
      entry?.kind === 'link' ? undefined : editor.unsavedText(path),
      editor.encoding(path),
    );
  }

  /** Equal for two looks between which nothing changed. */
  get stamp(): string {
    return hashOf(JSON.stringify([this.disk, this.unsaved]));
  }

  async decode() {
    return this.bytes && decodeText(this.bytes, this.preferredEncoding);
  }

  /** Unsaved text is still the same state once it has been saved. */
  async is(state: FileState): Promise<boolean> {
    if (state.kind === 'buffer') {
      const text = this.unsaved ?? (await this.decode())?.text;
      return text !== undefined && hashOf(text) === state.hash;
    }
    if (!sameState(this.disk, state)) return false;
    if (this.unsaved === undefined || !this.bytes) return true;
    return evenLineEnds(this.unsaved) === evenLineEnds((await this.decode())?.text);
  }
}

/** The editor gives every line of a buffer the same ending. */
const evenLineEnds = (text: string | undefined) => text?.replaceAll('\r\n', '\n');
