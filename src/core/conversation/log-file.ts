import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Entry, Header } from './entries';
import { isLocked, tryLock } from './lock';
import { NEWLINE, parseLog, toLine, type Log } from './log-format';

/** Why a log cannot be written now. The message is for the user. */
export class SaveError extends Error {
  constructor(
    readonly kind: 'disk' | 'locked',
    message: string,
  ) {
    super(message);
  }
}

/**
 * A log on disk. Writes are synchronous: they take microseconds, and so nothing can run between an entry
 * and its line. What the disk refuses waits in memory, and goes out with the next write.
 */
export class LogFile {
  /** As of the last read or write. Another size means that another window has written. */
  private size = 0;
  private unsaved = '';
  private unlock: (() => void) | undefined;
  private descriptor: number | undefined;

  constructor(readonly file: string) {}

  get hasUnsaved(): boolean {
    return this.unsaved !== '';
  }

  get lockedElsewhere(): boolean {
    return !this.unlock && isLocked(this.lockFile);
  }

  private get lockFile() {
    return `${this.file}.lock`;
  }

  /** The whole log, unless it is as this window left it. */
  readIfChanged(): Log | undefined {
    const size = fs.existsSync(this.file) ? fs.statSync(this.file).size : 0;
    if (size === this.size || this.hasUnsaved) return undefined;

    const bytes = size === 0 ? Buffer.alloc(0) : fs.readFileSync(this.file);
    const log = parseLog(bytes);
    this.size = bytes.length;
    return log;
  }

  lock(): void {
    if (this.unlock) return;
    try {
      fs.mkdirSync(path.dirname(this.file), { recursive: true, mode: 0o700 });
      this.unlock = tryLock(this.lockFile);
    } catch (error) {
      throw diskError(t('Nothing was sent or run, because it could not be saved.'), error);
    }
    if (!this.unlock) {
      throw new SaveError(
        'locked',
        t('Another window is working in this conversation. Wait for it, or fork it.'),
      );
    }
  }

  /** The lock stays while lines are unsaved, or they would land after what another window wrote meanwhile. */
  release(): void {
    const { descriptor } = this;
    // A killed process loses nothing that was written. The sync is for a power cut.
    if (descriptor !== undefined) fs.fdatasync(descriptor, () => fs.close(descriptor, () => undefined));
    this.descriptor = undefined;
    if (this.hasUnsaved) return;
    this.unlock?.();
    this.unlock = undefined;
  }

  /** Forgets the unsaved lines. The next read takes the file as it is. */
  discard(): void {
    this.unsaved = '';
    this.size = NaN;
    this.release();
  }

  append(entry: Entry, header: () => Header): void {
    if (this.size === 0 && !this.hasUnsaved) this.unsaved = toLine(header());
    this.unsaved += toLine(entry);
    this.flush();
  }

  flush(): void {
    if (!this.hasUnsaved) return;
    try {
      this.descriptor ??= this.open();
      const bytes = Buffer.from(this.unsaved);
      this.write(this.descriptor, bytes);
      this.size += bytes.length;
      this.unsaved = '';
    } catch (error) {
      throw diskError(
        t('The latest messages are not saved. They are kept while this window stays open.'),
        error,
      );
    }
  }

  private open(): number {
    const descriptor = fs.openSync(this.file, 'a+', 0o600);
    this.size = fs.fstatSync(descriptor).size;

    // A crash may have torn the last line, and it must not take the next one with it.
    const last = Buffer.of(NEWLINE);
    if (this.size > 0) fs.readSync(descriptor, last, 0, 1, this.size - 1);
    if (last[0] !== NEWLINE) this.unsaved = `\n${this.unsaved}`;
    return descriptor;
  }

  /** All or nothing, so that writing it again repeats no line. */
  private write(descriptor: number, bytes: Buffer) {
    try {
      fs.appendFileSync(descriptor, bytes);
    } catch (error) {
      fs.truncateSync(this.file, this.size);
      throw error;
    }
  }
}

function diskError(consequence: string, error: unknown): SaveError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  const cause = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code)
    ? t('The disk is full. Free some space, then try again.')
    : t('The history folder cannot be written ({0}). Fix that, then try again.', message);
  return new SaveError('disk', `${consequence}\n${cause}`);
}
