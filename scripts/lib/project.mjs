import fs from 'node:fs';
import path from 'node:path';

export const root = path.resolve(import.meta.dirname, '../..');

/** Everything that the scripts fetch or generate. Git ignores it, and it is safe to delete. */
export const cache = path.join(root, '.cache');

export const manifest = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));

/** Where `npm run package` writes the extension. */
export const vsixPath = path.join(root, `${manifest.name}-${manifest.version}.vsix`);
