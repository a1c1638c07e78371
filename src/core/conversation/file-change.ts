// What a tool call did to one file, and what the user undid of it. Part of the stored format.
import { dirname } from 'node:path';
import * as v from 'valibot';

/** The model needs to know that much was undone, and not each name. */
const MAX_NAMED_FILES = 50;

const GENERATED =
  /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.nyc_output|\.gradle|[^/]+\.egg-info)(?:\/|$)|(?:\.(?:py[co]|class|o|tsbuildinfo|(?:js|css)\.map)|(?:^|\/)\.(?:coverage|eslintcache|DS_Store))$/;

/** A `hash` is the SHA-256 that names the contents in the conversation's store. */
const diskStateSchema = v.variant('kind', [
  v.object({ kind: v.literal('absent') }),
  v.object({ kind: v.literal('file'), hash: v.string(), mode: v.number() }),
  v.object({ kind: v.literal('link'), to: v.string() }),
  v.object({ kind: v.literal('folder'), mode: v.number() }),
  // Something was there, and there is no copy of it.
  v.object({ kind: v.literal('unkept') }),
  // It was moved whole, and needs no copy to be moved back. The same inode marks both ends of the move.
  v.object({ kind: v.literal('moved'), inode: v.number() }),
]);

export const fileStateSchema = v.variant('kind', [
  ...diskStateSchema.options,
  // Text in the editor that was not saved, kept as UTF-8, and what was on disk beneath it.
  v.object({ kind: v.literal('buffer'), hash: v.string(), disk: v.optional(diskStateSchema) }),
]);

const linesSchema = v.object({ added: v.number(), removed: v.number() });

export const fileChangeSchema = v.object({
  path: v.string(),
  label: v.string(),
  before: fileStateSchema,
  after: fileStateSchema,
  /** Absent unless both sides are text. */
  lines: v.optional(linesSchema),
  /** Counted from the start of the turn, where an earlier call changed the file too. */
  turnLines: v.optional(linesSchema),
  /** The modes of the parent folders that came or went with the file, innermost first. */
  folders: v.optional(v.array(v.number())),
  /** A command made it a hard link to another file, which putting it back must not write through. */
  relinked: v.optional(v.literal(true)),
  /** Someone else changed the file between two of the changes that this one sums up. */
  interleaved: v.optional(v.literal(true)),
});

/** Format 1 has only `path` and `label`. */
const restoredFileSchema = v.object({
  path: v.string(),
  label: v.string(),
  /** The ids of the results whose changes to it were undone or redone. */
  calls: v.optional(v.array(v.string())),
  before: v.optional(fileStateSchema),
  after: v.optional(fileStateSchema),
  /** The whole file was made as it had been just before the entry with this id. */
  back: v.optional(v.string()),
  /** Or only some hunks were `flipped`, at these `lines`. That left these `undone`, which may be `all` of it. */
  hunks: v.optional(
    v.object({
      flipped: v.array(v.number()),
      lines: v.array(v.number()),
      undone: v.array(v.number()),
      all: v.boolean(),
    }),
  ),
  /** The user let it replace work of their own, which going the other way brings back. */
  overwrote: v.optional(v.literal(true)),
});

/** The user undid or redid some of a turn's changes. */
export const restoreSchema = v.object({
  direction: v.picklist(['undo', 'redo']),
  /** The id of the user entry that began the turn. */
  turn: v.string(),
  files: v.array(restoredFileSchema),
  /** The paths that the user chose to keep as they were, or that could not be done. */
  left: v.optional(v.array(v.string())),
  /** It happened on another branch or in a fork, under this id. */
  copyOf: v.optional(v.string()),
});

export type DiskState = v.InferOutput<typeof diskStateSchema>;
export type FileState = v.InferOutput<typeof fileStateSchema>;
export type Lines = v.InferOutput<typeof linesSchema>;
export type FileChange = v.InferOutput<typeof fileChangeSchema>;
export type RestoredFile = v.InferOutput<typeof restoredFileSchema>;

/** For the model. Empty when no file was touched. */
export function describeRestore({ direction, files }: v.InferOutput<typeof restoreSchema>): string {
  if (files.length === 0) return '';
  const names = files.slice(0, MAX_NAMED_FILES).map(({ label, hunks }) => {
    const partly = hunks && (direction === 'undo' ? !hunks.all : hunks.undone.length > 0);
    return partly ? `${label} (only the part at line ${hunks.lines.join(', ')})` : label;
  });
  if (files.length > names.length) names.push(`and ${files.length - names.length} more`);
  const what = direction === 'undo' ? 'undid' : 'reapplied';
  return `The user ${what} your earlier changes to: ${names.join(', ')}. Read them again before you rely on them.`;
}

/** What tools leave behind and nobody reads. Undo covers it like any other file. */
export const isGenerated = (label: string): boolean => GENERATED.test(label);

/** One change a path, in the order first touched, leaving out files that ended as they began. */
export function netChanges(changes: readonly FileChange[]): FileChange[] {
  const byPath = new Map<string, FileChange>();
  for (const change of changes.flatMap(spellOutFolders)) {
    const earlier = byPath.get(change.path);
    byPath.set(change.path, earlier ? merge(earlier, change) : change);
  }
  const net = [...byPath.values()].filter(({ before, after }) => !sameState(before, after));

  // A folder is listed only while no file inside it speaks for it.
  const filled = new Set(net.flatMap((change) => parentsOf(change.path)));
  const folded = new Map(
    net.filter((one) => filled.has(one.path) && isFolderAlone(one)).map((one) => [one.path, one]),
  );
  return net.filter(({ path }) => !folded.has(path)).map((change) => withFolders(change, folded));
}

export function describeChange({ before, after, lines }: FileChange): {
  change: 'created' | 'edited' | 'deleted';
  lines?: Lines;
  restorable: boolean;
} {
  const [from, to] = [diskOf(before)?.kind, diskOf(after)?.kind];
  return {
    change: from === to ? 'edited' : from === 'absent' ? 'created' : to === 'absent' ? 'deleted' : 'edited',
    ...(lines && { lines }),
    // Removing a file that has no copy could lose it for good: it may have been moved there.
    restorable: from !== 'unkept' && to !== 'unkept',
  };
}

/** Undefined where it was not recorded. */
export const diskOf = (state: FileState): DiskState | undefined =>
  state.kind === 'buffer' ? state.disk : state;

/** Contents without a copy are never known to be the same. A folder's mode does not count. */
export function sameState(a: FileState, b: FileState): boolean {
  switch (a.kind) {
    case 'file':
      return b.kind === 'file' && a.hash === b.hash && a.mode === b.mode;
    case 'buffer':
      return b.kind === 'buffer' && a.hash === b.hash && (!a.disk || !b.disk || sameState(a.disk, b.disk));
    case 'link':
      return b.kind === 'link' && a.to === b.to;
    case 'moved':
      return b.kind === 'moved' && a.inode === b.inode;
    case 'absent':
    case 'folder':
      return a.kind === b.kind;
    case 'unkept':
      return false;
  }
}

export const holdsNothing = ({ kind }: FileState): boolean => kind === 'folder' || kind === 'absent';

export const isFolderAlone = ({ before, after }: Pick<FileChange, 'before' | 'after'>): boolean =>
  holdsNothing(before) && holdsNothing(after);

/** The folders above a path, innermost first. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...parentsOf(parent)];
}

/** The paths and modes of the parent folders that came or went with a file. */
export function foldersOf({ path, folders = [] }: FileChange): [string, number][] {
  return parentsOf(path).flatMap((parent, index) => {
    const mode = folders[index];
    return mode === undefined ? [] : [[parent, mode]];
  });
}

/** The change, after one for each folder that came or went with it. */
export function spellOutFolders(whole: FileChange): FileChange[] {
  const change = { ...whole };
  delete change.folders;
  const labels = parentsOf(change.label);
  const folders = foldersOf(whole).map(([path, mode], index): FileChange => {
    const [folder, label] = [{ kind: 'folder' as const, mode }, labels[index] ?? path];
    return describeChange(change).change === 'created'
      ? { path, label, before: { kind: 'absent' }, after: folder }
      : { path, label, before: folder, after: { kind: 'absent' } };
  });
  return [...folders, change];
}

function withFolders(change: FileChange, folded: ReadonlyMap<string, FileChange>): FileChange {
  const folders: number[] = [];
  const what = describeChange(change).change;
  for (const parent of what === 'edited' ? [] : parentsOf(change.path)) {
    const state = folded.get(parent)?.[what === 'created' ? 'after' : 'before'];
    if (state?.kind !== 'folder') break;
    folders.push(state.mode);
  }
  return folders.length > 0 ? { ...change, folders } : change;
}

function merge(first: FileChange, next: FileChange): FileChange {
  // Every file in a new or deleted folder tells of that folder.
  if (isFolderAlone(next) && sameState(first.after, next.after)) return first;

  // What came without a copy, as from an ignored folder, stays. So Undo goes back only as far as its arrival.
  if (first.after.kind === 'unkept' && (first.before.kind === 'absent' || next.before.kind !== 'unkept'))
    return next;
  if (first.after.kind === 'moved' && next.before.kind !== 'moved') return next;

  const lines = next.turnLines ?? sumOf(first.lines, next.lines);
  const relinked = first.relinked ?? next.relinked;
  const interleaved = first.interleaved ?? next.interleaved ?? !sameState(first.after, next.before);
  return {
    path: next.path,
    label: next.label,
    before: first.before,
    after: next.after,
    ...(lines && { lines }),
    ...(relinked && { relinked }),
    ...(interleaved && { interleaved }),
  };
}

function sumOf(a: Lines | undefined, b: Lines | undefined): Lines | undefined {
  return a && b && { added: a.added + b.added, removed: a.removed + b.removed };
}
