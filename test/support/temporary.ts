import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

const outsideTests: string[] = [];

// Windows holds on to a folder for a moment after the last process in it has ended.
const remove = (folder: string) => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });

/** An empty folder, by its real path. It is removed when the test ends or, in a benchmark, the process. */
export function temporaryFolder(): string {
  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'bread-')));
  try {
    onTestFinished(() => remove(folder));
  } catch {
    if (outsideTests.push(folder) === 1) process.once('exit', () => outsideTests.forEach(remove));
  }
  return folder;
}
