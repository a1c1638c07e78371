import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { extensionPage } from './extension-page.mjs';
import { root } from './project.mjs';

/** Packages the extension in `folder`. Whoever reads `target` meanwhile gets the old file or the new one. */
export async function writeVsix(folder, target) {
  const { repository } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  // vsce points the README's relative links at the repository, and fails if there is none.
  const links = repository ? [] : ['--allow-missing-repository', '--no-rewrite-relative-links'];
  const partial = target.replace(/vsix$/, 'part.vsix');
  const args = ['package', '--no-dependencies', '--skip-license', ...links, '--out', partial];

  const vsce = path.join(root, 'node_modules/@vscode/vsce/vsce');
  // vsce lists every file before it reads .vscodeignore, which takes long with an editor in the cache folder.
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'bread-package-'));
  try {
    const filter = (source) =>
      !/^(\.cache|\.git|\.vscode-test|node_modules)$/.test(path.relative(folder, source));
    fs.cpSync(folder, copy, { recursive: true, filter });
    if (folder === root && !repository) fs.writeFileSync(path.join(copy, 'README.md'), extensionPage(root));
    await promisify(execFile)(process.execPath, [vsce, ...args], { cwd: copy });
  } finally {
    fs.rmSync(copy, { recursive: true, force: true });
  }
  fs.renameSync(partial, target);
}
