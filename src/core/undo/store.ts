import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Conversation } from '../conversation/conversation';
import type { Direction } from '../conversation/entries';
import { diskOf, fileStateSchema, type FileChange, type FileState } from '../conversation/file-change';

export const MEGABYTE = 1024 * 1024;

/** A larger file is data or a build's output, and copying it would hold up the turn. */
export const MAX_FILE_BYTES = 32 * MEGABYTE;

/** Each changed file is a record in the log, and a few writes here. */
export const MAX_CHANGES = 10_000;

/** Many thousands of edits, yet a long history does not fill the disk. */
const CAPACITY = 512 * MEGABYTE;

export const hashOf = (bytes: Uint8Array | string) => createHash('sha256').update(bytes).digest('hex');

const contentsOf = ({ folder }: Conversation) => join(folder, 'contents');

/** File contents named by their hash. Nothing is evicted, so what was listed as restorable stays so. */
export class Store {
  private used: number | undefined;
  private readonly folder: string;

  constructor(private readonly conversation: Conversation) {
    this.folder = contentsOf(conversation);
  }

  async room(): Promise<number> {
    this.used ??= await this.measure();
    return CAPACITY - this.used;
  }

  /** Returns the hash. Throws an error whose message is a sentence for the user. */
  async keep(bytes: Uint8Array): Promise<string> {
    return this.write(bytes, { room: await this.room(), flush: false });
  }

  /** For the user's own work, which matters more than the cap or the time. */
  keepSafely(bytes: Uint8Array): Promise<string> {
    return this.write(bytes, { room: Infinity, flush: true });
  }

  has(hash: string): Promise<boolean> {
    return this.read(hash).then(
      () => true,
      () => false,
    );
  }

  /** A fork may have made the copy. The hash may come from an imported log, so it is checked before it is a name. */
  async read(hash: string): Promise<Buffer> {
    const { conversation } = this;
    for (const home of /^[0-9a-f]{64}$/.test(hash) ? [conversation, ...conversation.forks] : []) {
      const bytes = await readFile(join(contentsOf(home), hash)).catch(() => undefined);
      if (bytes && hashOf(bytes) === hash) return bytes;
    }
    throw new Error(t('The saved copy is missing or damaged.'));
  }

  /** The user's work that a restore of format 1 overwrote: its state on disk, then that of its unsaved text. */
  async displaced({ path, before, after }: FileChange, direction: Direction): Promise<FileState | undefined> {
    const sides = [before, after].map((state) => ('hash' in state ? state.hash : state.kind));
    const name = `${hashOf(JSON.stringify([path, ...sides]))}.${direction}.json`;
    const text = await readFile(join(this.conversation.folder, 'displaced', name), 'utf8').catch(() => '[]');
    const [disk, buffer] = v.parse(v.array(fileStateSchema), JSON.parse(text));
    return disk && buffer?.kind === 'buffer' ? { ...buffer, disk: diskOf(disk) } : disk;
  }

  private async write(bytes: Uint8Array, { room, flush }: { room: number; flush: boolean }): Promise<string> {
    const hash = hashOf(bytes);
    // A copy that a crash cut short has another size, and is written again.
    if ((await this.sizeOf(hash)) === bytes.length) return hash;
    if (bytes.length > room) {
      throw new Error(
        t("This conversation's undo storage is full. Start a new conversation to undo further changes."),
      );
    }

    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(join(this.folder, hash), bytes, { mode: 0o600, flush });
    } catch (cause) {
      await rm(join(this.folder, hash)).catch(() => undefined);
      const { code, message } = cause as NodeJS.ErrnoException;
      const sentence =
        code === 'ENOSPC' || code === 'EDQUOT'
          ? t('The disk is full, so a copy for Undo could not be saved.')
          : t('A copy for Undo could not be saved ({0}).', code ?? message);
      throw new Error(sentence, { cause });
    }
    if (this.used !== undefined) this.used += bytes.length;
    return hash;
  }

  private async measure(): Promise<number> {
    const names = await readdir(this.folder).catch(() => []);
    const sizes = await Promise.all(names.map((name) => this.sizeOf(name)));
    return sizes.reduce((sum: number, size) => sum + (size ?? 0), 0);
  }

  private async sizeOf(name: string): Promise<number | undefined> {
    return (await stat(join(this.folder, name)).catch(() => undefined))?.size;
  }
}
