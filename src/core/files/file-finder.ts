import path from 'node:path';
import type { FileAccess } from './file-access';
import { listFiles, walkArguments } from './ripgrep';

export interface FoundFile {
  /** Its label. */
  path: string;
  folder: boolean;
}

interface Candidate extends FoundFile {
  folded: string;
}

/** Long enough for the keystrokes of one mention, short enough for a new file to turn up. */
const CACHE_MS = 5000;

/** Fuzzy search over the names of files and folders, for the @ picker. */
export class FileFinder {
  private cached: Promise<Candidate[]> | undefined;

  constructor(private readonly access: FileAccess) {}

  async findFiles(query: string, limit: number): Promise<FoundFile[]> {
    this.cached ??= this.list().finally(() => setTimeout(() => (this.cached = undefined), CACHE_MS).unref());
    const wanted = fold(query).replaceAll('\\', '/');
    const ranked = (await this.cached).flatMap((candidate) => {
      const closeness = rank(candidate.folded, wanted);
      return closeness === undefined ? [] : [{ candidate, closeness }];
    });
    return ranked
      .sort((a, b) => a.closeness - b.closeness || a.candidate.path.length - b.candidate.path.length)
      .slice(0, limit)
      .map(({ candidate }) => ({ path: candidate.path, folder: candidate.folder }));
  }

  private async list(): Promise<Candidate[]> {
    const { workspace, editor, ripgrep } = this.access;
    const { roots } = workspace;
    const lists = roots.map(async (root) => {
      const run = { args: walkArguments(editor.excludes(root.path)), cwd: root.path };
      // One root that has gone missing should not hide the others.
      const names = await listFiles(ripgrep, run).catch(() => []);
      return roots.length > 1 ? names.map((name) => `${root.name}/${name}`) : names;
    });

    const files = (await Promise.all(lists)).flat().sort();
    const folders = new Set(files.map((file) => path.posix.dirname(file)));
    for (const folder of folders) folders.add(path.posix.dirname(folder));
    folders.delete('.');
    return [
      ...files.map((label) => ({ path: label, folder: false, folded: fold(label) })),
      ...Array.from(folders, (label) => ({ path: label, folder: true, folded: fold(label) })),
    ];
  }
}

function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase().replaceAll(' ', '');
}

/** Lower is closer. Undefined if the label does not hold the query's characters in order. */
function rank(label: string, query: string): number | undefined {
  if (!holdsInOrder(label, query)) return undefined;
  const name = label.slice(label.lastIndexOf('/') + 1);
  return [
    name.startsWith(query),
    name.includes(query),
    label.includes(query),
    holdsInOrder(name, query),
    true,
  ].indexOf(true);
}

function holdsInOrder(text: string, query: string): boolean {
  let at = 0;
  for (const character of query) {
    at = text.indexOf(character, at) + 1;
    if (at === 0) return false;
  }
  return true;
}
