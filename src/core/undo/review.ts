// What is left to review of some turns' changes. Keep only takes a change off this list; Undo is in the log.
import { describeChange, diskOf, isGenerated, type FileChange } from '../conversation/file-change';
import type { ChangedFile } from './changed-file';
import type { Line } from './hunks';

/** An install can change thousands of files, and each is read whenever the list is drawn. */
const MAX_FILES = 200;

/** A hunk, or a file that can only be kept or undone whole. It takes the lines from `start` up to `end`. */
export interface ReviewedChange {
  /** The same after a reload. */
  id: string;
  turn: string;
  path: string;
  kind: 'hunk' | 'created' | 'deleted' | 'edited';
  hunk?: number;
  start: number;
  end: number;
  /** What those lines replaced. */
  before: readonly Line[];
  /** It stays in place, so that it can be redone. */
  undone: boolean;
}

export interface ReviewedFile {
  path: string;
  /** From the top. */
  changes: ReviewedChange[];
  /** Its lines now, and its text without the changes that are still open. */
  lines: readonly Line[];
  baseline: string;
}

export class Review {
  /** For each path, the latest turn first. */
  private readonly byPath = new Map<string, { turn: string; file: ChangedFile }[]>();

  /** `turns` has the oldest first. `kept` holds the ids of changes. */
  constructor(
    turns: ReadonlyMap<string, readonly ChangedFile[]>,
    private readonly kept: ReadonlySet<string>,
  ) {
    for (const [turn, files] of turns) {
      for (const file of readable(files).slice(0, MAX_FILES)) {
        this.byPath.set(file.change.path, [{ turn, file }, ...(this.byPath.get(file.change.path) ?? [])]);
      }
    }
  }

  get paths(): string[] {
    return [...this.byPath.keys()];
  }

  /** Reads the file, so the answer is never out of date. */
  async look(path: string): Promise<ReviewedFile> {
    const changes: ReviewedChange[] = [];
    let [lines, whole]: [readonly Line[], string | undefined] = [[], undefined];
    let superseded = false;

    for (const { turn, file } of this.byPath.get(path) ?? []) {
      const { undone, hunks } = file.standing;
      const [present, placement] = await Promise.all([file.lines(), file.place()]).catch(() => []);
      const common = { turn, path };
      lines = present ?? [];

      // Where a later turn has written over a change, that turn's is the one to review.
      for (const [index, hunk] of undone && hunks.length === 0 ? [] : (placement?.hunks.entries() ?? [])) {
        if ((hunk.edited && superseded) || (hunk.undone && !hunks.includes(index))) continue;
        changes.push({ ...hunk, ...common, id: `${file.id}#${index}`, kind: 'hunk', hunk: index });
      }

      const kind = describeChange(file.change).change;
      const fits = (kind === 'deleted') === (present === undefined);
      if (!placement && !undone && !superseded && fits && !this.kept.has(file.id)) {
        whole = await file.texts().then(
          ({ before }) => before,
          () => undefined,
        );
        const end = kind === 'created' ? lines.length : 0;
        if (whole !== undefined)
          changes.push({ ...common, id: file.id, kind, start: 0, end, before: [], undone });
      }
      superseded ||= !undone;
    }

    const left = changes.filter(({ id, undone }) => undone || !this.kept.has(id));
    left.sort((a, b) => a.start - b.start || a.end - b.end);
    return { path, changes: left, lines, baseline: whole ?? without(left, lines) };
  }
}

/** The text files that someone wrote, less those that only moved. */
function readable(files: readonly ChangedFile[]): ChangedFile[] {
  const hashesOf = (what: 'created' | 'deleted', side: 'before' | 'after') =>
    new Set(
      files.flatMap(({ change }) => (describeChange(change).change === what && hashOf(change, side)) || []),
    );
  const [arrived, departed] = [hashesOf('created', 'after'), hashesOf('deleted', 'before')];

  return files.filter(({ change }) => {
    const { change: what, lines, restorable } = describeChange(change);
    const hash = hashOf(change, what === 'created' ? 'after' : 'before') ?? '';
    const moved = what !== 'edited' && arrived.has(hash) && departed.has(hash);
    return lines && restorable && !moved && !isGenerated(change.label);
  });
}

function hashOf(change: FileChange, side: 'before' | 'after'): string | undefined {
  const state = diskOf(change[side]);
  return state?.kind === 'file' ? state.hash : undefined;
}

function without(changes: readonly ReviewedChange[], lines: readonly Line[]): string {
  const pieces: (readonly Line[])[] = [];
  let kept = 0;
  for (const { start, end, before } of changes.filter(({ undone }) => !undone)) {
    pieces.push(lines.slice(kept, start), before);
    kept = Math.max(kept, end);
  }
  return [...pieces, lines.slice(kept)]
    .flat()
    .map(({ text }) => text)
    .join('');
}
