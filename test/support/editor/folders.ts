import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export type Files = Record<string, string | Uint8Array>;

/** A temporary folder that outlives a test. Its name is short, because an editor puts sockets in it. */
export const scratchFolder = () => fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'bread-')));

export const removeFolder = (folder: string) =>
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });

export function writeFiles(folder: string, files: Files) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, contents] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}
