// Vitest's entry to the in-host suite: runs test/host inside an editor, then reports each result as a test.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'vitest';
import { downloadDesktop } from '../../../scripts/editor/desktop.mjs';
import { removeFolder, scratchFolder } from '../editor/folders';
import { bundleSuite } from './bundle';
import { runInCodeServer, runInDesktop } from './launchers';
import type { Result } from './runner';

async function launch(suite: string) {
  const desktop = await downloadDesktop();
  return desktop.missing ? runInCodeServer(suite) : runInDesktop(desktop, suite);
}

const folder = scratchFolder();
const resultsFile = path.join(folder, 'results.json');
try {
  await launch(await bundleSuite(folder, resultsFile));
} catch (error) {
  test('the editor runs the suite to its end', () => Promise.reject(error));
}
const results: Result[] = fs.existsSync(resultsFile) ? JSON.parse(fs.readFileSync(resultsFile, 'utf8')) : [];
removeFolder(folder);

// Vitest fails a file that has no tests.
for (const result of results) {
  test(result.name, ({ skip }) => {
    if (result.status === 'skipped') skip(result.reason);
    if (result.status === 'failed') throw new Error(result.error);
  });
}
