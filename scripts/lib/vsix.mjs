import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { root } from './project.mjs';

/** Packages the extension in `folder`. Whoever reads `target` meanwhile gets the old file or the new one. */
export async function writeVsix(folder, target) {
  const { repository } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  // vsce points the README's relative links at the repository, and fails if there is none.
  const links = repository ? [] : ['--allow-missing-repository', '--no-rewrite-relative-links'];
  const partial = target.replace(/vsix$/, 'part.vsix');
  const args = ['package', '--no-dependencies', '--skip-license', ...links, '--out', partial];

  const vsce = path.join(root, 'node_modules/@vscode/vsce/vsce');
  await promisify(execFile)(process.execPath, [vsce, ...args], { cwd: folder });
  fs.renameSync(partial, target);
}
