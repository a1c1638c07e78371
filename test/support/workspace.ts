import fs from 'node:fs';
import path from 'node:path';
import type { Editor, Problem } from '../../src/core/files/editor';
import { Workspace } from '../../src/core/files/workspace';
import { temporaryFolder } from './temporary';

/** An editor with nothing open, until a test fills in its fields. */
export class MemoryEditor implements Editor {
  unsaved = new Map<string, string>();
  filesEncoding = 'utf8';
  excluded: string[] = [];
  reported: Problem[] = [];
  /** Stands for a language service: the problems of a file, or undefined if it is not checked. */
  service: (path: string) => Problem[] | undefined = () => undefined;

  unsavedPaths = () => [...this.unsaved.keys()];
  unsavedText = (file: string) => this.unsaved.get(file);
  editUnsaved = async (file: string, text: string) => void this.unsaved.set(file, text);
  encoding = () => this.filesEncoding;
  excludes = () => this.excluded;
  problems = () => this.reported;
  awaitReport = async (file: string) => void (await this.check(file));

  async check(file: string) {
    const found = this.service(file);
    if (found) this.reported = [...this.reported.filter((problem) => problem.path !== file), ...found];
    return found;
  }
}

/**
 * A real folder that holds `files` and is removed when the test ends. It is the workspace's one root, unless
 * `roots` names folders in it. A name that ends in a slash is a folder; one that starts with `../` is outside.
 */
export function createWorkspace(files: Record<string, string | Uint8Array> = {}, roots = ['.']) {
  const root = path.join(temporaryFolder(), 'project');
  const at = (name: string) => path.resolve(root, name);
  const read = (name: string) => fs.readFileSync(at(name));
  const write = (name: string, content: string | Uint8Array) => {
    fs.mkdirSync(name.endsWith('/') ? at(name) : path.dirname(at(name)), { recursive: true });
    if (!name.endsWith('/')) fs.writeFileSync(at(name), content);
  };

  for (const name of roots) write(`${name}/`, '');
  for (const [name, content] of Object.entries(files)) write(name, content);

  const workspace = new Workspace(() =>
    roots.map(at).map((each) => ({ name: path.basename(each), path: each })),
  );
  return { root, workspace, editor: new MemoryEditor(), at, read, write };
}
