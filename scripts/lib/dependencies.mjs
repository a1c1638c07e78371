import fs from 'node:fs';
import path from 'node:path';
import { findOnPath, run } from './processes.mjs';
import { root } from './project.mjs';

/** Whether every package that the lock file requires is installed at its version. */
export function isInstalled(locked, installed) {
  return Object.entries(locked).every(
    ([folder, entry]) => folder === '' || entry.optional || installed[folder]?.version === entry.version,
  );
}

function packagesIn(lockFile) {
  const file = path.join(root, lockFile);
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).packages : {};
}

/** Runs `npm ci` if it is needed. Until this resolves, a script may import only Node's own modules. */
export async function installDependencies() {
  if (isInstalled(packagesIn('package-lock.json'), packagesIn('node_modules/.package-lock.json'))) return;

  console.log('Installing dependencies…');
  await run(findOnPath(['npm']) ?? 'npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
}
