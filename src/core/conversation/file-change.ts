// What a tool call did to one file. Part of the stored format; docs/undo.md describes it.
import { dirname } from 'node:path';
import * as v from 'valibot';

/** A `hash` is the SHA-256 that names the contents in the conversation's store. */
export const fileStateSchema = v.variant('kind', [
  v.object({ kind: v.literal('absent') }),
  v.object({ kind: v.literal('file'), hash: v.string(), mode: v.number() }),
  // Text in the editor that was not saved, kept as UTF-8.
  v.object({ kind: v.literal('buffer'), hash: v.string() }),
  v.object({ kind: v.literal('link'), to: v.string() }),
  v.object({ kind: v.literal('folder'), mode: v.number() }),
  // Something was there, and there is no copy of it.
  v.object({ kind: v.literal('unkept') }),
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
  /** Set by `netChanges`: someone else changed the file between two of the turn's calls. */
  interleaved: v.optional(v.literal(true)),
});

/** The user undid or redid some of a turn's changes. */
export const restoreSchema = v.object({
  direction: v.picklist(['undo', 'redo']),
  /** The id of the user entry that began the turn. */
  turn: v.string(),
  files: v.array(v.object({ path: v.string(), label: v.string() })),
});

/** For the model. */
export function describeRestore({ direction, files }: v.InferOutput<typeof restoreSchema>): string {
  const what = direction === 'undo' ? 'undid' : 'reapplied';
  const labels = files.map(({ label }) => label).join(', ');
  return `The user ${what} your earlier changes to: ${labels}. Read them again before you rely on them.`;
}

export type FileState = v.InferOutput<typeof fileStateSchema>;
export type Lines = v.InferOutput<typeof linesSchema>;
export type FileChange = v.InferOutput<typeof fileChangeSchema>;

const GENERATED =
  /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.nyc_output|\.gradle|[^/]+\.egg-info)(?:\/|$)|(?:\.(?:py[co]|class|o|tsbuildinfo|(?:js|css)\.map)|(?:^|\/)\.(?:coverage|eslintcache|DS_Store))$/;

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
  return {
    change: before.kind === 'absent' ? 'created' : after.kind === 'absent' ? 'deleted' : 'edited',
    ...(lines && { lines }),
    // Removing a file that has no copy could lose it for good: it may have been moved there.
    restorable: before.kind !== 'unkept' && after.kind !== 'unkept',
  };
}

/** Contents without a copy are never known to be the same. A buffer has no mode to differ in. */
export function sameState(a: FileState, b: FileState): boolean {
  switch (a.kind) {
    case 'file':
      return b.kind === 'file'
        ? a.hash === b.hash && a.mode === b.mode
        : b.kind === 'buffer' && a.hash === b.hash;
    case 'buffer':
      return 'hash' in b && a.hash === b.hash;
    case 'link':
      return b.kind === 'link' && a.to === b.to;
    case 'absent':
    case 'folder':
      return a.kind === b.kind;
    case 'unkept':
      return false;
  }
}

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
function spellOutFolders(whole: FileChange): FileChange[] {
  const change = { ...whole };
  delete change.folders;
  const labels = parentsOf(change.label);
  const folders = foldersOf(whole).map(([path, mode], index): FileChange => {
    const [folder, label] = [{ kind: 'folder' as const, mode }, labels[index] ?? path];
    return change.before.kind === 'absent'
      ? { path, label, before: change.before, after: folder }
      : { path, label, before: folder, after: change.after };
  });
  return [...folders, change];
}

function withFolders(change: FileChange, folded: ReadonlyMap<string, FileChange>): FileChange {
  const folders: number[] = [];
  for (const parent of parentsOf(change.path)) {
    const state = folded.get(parent)?.[change.before.kind === 'absent' ? 'after' : 'before'];
    if (state?.kind !== 'folder' || describeChange(change).change === 'edited') break;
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

  const lines = next.turnLines ?? sumOf(first.lines, next.lines);
  const relinked = first.relinked ?? next.relinked;
  const interleaved = first.interleaved === true || !sameState(first.after, next.before);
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

function isFolderAlone({ before, after }: FileChange): boolean {
  return [before, after].every((state) => state.kind === 'folder' || state.kind === 'absent');
}
