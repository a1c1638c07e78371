import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

const outsideTests: string[] = [];

// Windows holds on to a folder for a moment after the last process in it has ended.
const REMOVAL = { recursive: true, force: true, maxRetries: 10 };

/** An empty folder, by its real path. It is removed when the test ends or, in a benchmark, the process. */
export function temporaryFolder(): string {
  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'bread-')));
  try {
    // A log closes in the background, and on Windows its folder cannot go until then. So this must not block.
    onTestFinished(() => fs.promises.rm(folder, REMOVAL));
  } catch {
    const removeAll = () => outsideTests.forEach((each) => fs.rmSync(each, REMOVAL));
    if (outsideTests.push(folder) === 1) process.once('exit', removeAll);
  }
  return folder;
}
