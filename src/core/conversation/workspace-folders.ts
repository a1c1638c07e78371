// Where a workspace's logs are kept, and how they follow a folder that was renamed or moved.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { parseJson, readAs } from '../text/json';
import { logsIn } from './log';

const MARKER = 'workspace.json';
const markerSchema = v.object({ root: v.string(), identity: v.string() });

/** Conversations whose workspace folder is gone. */
export interface Stranded {
  folder: string;
  root: string;
  count: number;
  /** The open folder looks like that one under a new name or in a new place. */
  likely: boolean;
}

export function folderFor(storage: string, root: string | undefined, platform = process.platform): string {
  if (root === undefined) return path.join(storage, 'no-folder');
  const key = platform === 'linux' ? root : root.normalize().toLowerCase();
  return path.join(storage, createHash('sha256').update(key).digest('hex').slice(0, 16));
}

export function markFolder(storage: string, root: string | undefined): void {
  const folder = folderFor(storage, root);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (root)
      fs.writeFileSync(path.join(folder, MARKER), JSON.stringify({ root, identity: identityOf(root) }));
  } catch {
    // The log's own write fails next, and says why.
  }
}

/** The likely ones first. */
export function findStranded(storage: string, root: string): Stranded[] {
  const stranded = namesIn(storage).flatMap((name) => {
    const folder = path.join(storage, name);
    const marker = readMarker(folder);
    if (!marker || fs.existsSync(marker.root)) return [];

    const count = logsIn(folder).length;
    const likely = marker.identity === identityOf(root) || path.basename(marker.root) === path.basename(root);
    return count > 0 ? [{ folder, root: marker.root, count, likely }] : [];
  });
  return stranded.sort((a, b) => Number(b.likely) - Number(a.likely));
}

export function adoptStranded(storage: string, root: string, { folder }: Stranded): void {
  markFolder(storage, root);
  const home = folderFor(storage, root);
  for (const name of namesIn(folder)) {
    const taken = fs.existsSync(path.join(home, name));
    if (!taken) fs.renameSync(path.join(folder, name), path.join(home, name));
  }
  if (logsIn(folder).length === 0) fs.rmSync(folder, { recursive: true });
}

function namesIn(folder: string): string[] {
  return fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : [];
}

function readMarker(folder: string) {
  const file = path.join(folder, MARKER);
  return fs.existsSync(file) ? readAs(markerSchema, parseJson(fs.readFileSync(file, 'utf8'))) : undefined;
}

/** A rename keeps both numbers. A new folder that was given a freed inode has another birth time. */
function identityOf(root: string): string {
  const stats = fs.statSync(root, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.birthtimeNs}` : '';
}
