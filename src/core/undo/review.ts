// What is left to review of some turns' changes. Keep only takes a change off this list; Undo is in the log.
import { describeChange, isFolderAlone, isGenerated, type FileState } from '../conversation/file-change';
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
      const texts = worthReading(files).filter(
        ({ change }) => change.lines && describeChange(change).restorable,
      );
      for (const file of texts.slice(0, MAX_FILES)) {
        this.byPath.set(file.change.path, [{ turn, file }, ...(this.byPath.get(file.change.path) ?? [])]);
      }
    }
  }

  get paths(): string[] {
    return [...this.byPath.keys()];
  }

  /** Reads the file, so the answer is never out of date. */
  async look(path: string): Promise<ReviewedFile> {
    const versions = this.byPath.get(path) ?? [];
    const lines = await versions[0]?.file.lines().catch(() => undefined);
    const changes: ReviewedChange[] = [];
    let baseline: string | undefined;

    for (const [age, { turn, file }] of versions.entries()) {
      const { undone, hunks } = file.standing;
      if (undone && hunks.length === 0) continue;
      // Where a later turn has written over a change, that turn's is the one to review.
      const superseded = versions.slice(0, age).some((later) => !later.file.standing.undone);

      const placement = await file.place().catch(() => undefined);
      for (const [index, hunk] of placement?.hunks.entries() ?? []) {
        const id = `${file.id}#${index}`;
        const shown = hunk.undone
          ? hunks.includes(index)
          : !this.kept.has(id) && !(hunk.edited && superseded);
        if (shown) changes.push({ ...hunk, id, turn, path, kind: 'hunk', hunk: index });
      }

      const kind = describeChange(file.change).change;
      const asLeft = (kind === 'deleted') === (lines === undefined);
      if (placement || undone || superseded || !asLeft || this.kept.has(file.id)) continue;
      baseline = (await file.texts().catch(() => undefined))?.before;
      const end = kind === 'created' ? (lines?.length ?? 0) : 0;
      if (baseline !== undefined)
        changes.push({ id: file.id, turn, path, kind, start: 0, end, before: [], undone });
    }

    changes.sort((a, b) => a.start - b.start || a.end - b.end);
    return { path, changes, lines: lines ?? [], baseline: baseline ?? without(changes, lines ?? []) };
  }
}

/** Leaves out folders, what is generated, and what only moved. */
export function worthReading(files: readonly ChangedFile[]): ChangedFile[] {
  const departed = new Set(files.map(({ change }) => movable(change.before, change.after)));
  const arrived = new Set(files.map(({ change }) => movable(change.after, change.before)));

  return files.filter(({ change }) => {
    const contents = movable(change.before, change.after) ?? movable(change.after, change.before);
    const moved = contents !== undefined && departed.has(contents) && arrived.has(contents);
    return !moved && !isFolderAlone(change) && !isGenerated(change.label);
  });
}

/** What tells the contents on one side of a change, where nothing is on the other. */
function movable(state: FileState, other: FileState): string | number | undefined {
  if (other.kind !== 'absent') return undefined;
  return state.kind === 'file' ? state.hash : state.kind === 'moved' ? state.inode : undefined;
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
