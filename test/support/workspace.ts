import fs from 'node:fs';
import path from 'node:path';
import { Workspace } from '../../src/core/files/workspace';
import { MemoryEditor } from './memory-editor';
import { temporaryFolder } from './temporary';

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
