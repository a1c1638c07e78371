import fs from 'node:fs';
import { unzipSync } from 'fflate';
import { run } from '../../../scripts/lib/processes.mjs';
import { vsixPath } from '../../../scripts/lib/project.mjs';

/** The package under test. */
export const testedVsix = process.env.BREAD_VSIX ?? vsixPath;

/** The package's files, by their paths in the extension. dist/ will not do: the test of `npm start` builds it anew. */
export function packagedFiles() {
  const files = new Map<string, Buffer>();
  for (const [name, bytes] of Object.entries(unzipSync(fs.readFileSync(testedVsix)))) {
    if (name.startsWith('extension/')) files.set(name.slice('extension/'.length), Buffer.from(bytes));
  }
  return files;
}

/** Vitest's global set-up: packages the source as it is now, unless BREAD_VSIX names a package. */
export async function setup() {
  if (process.env.BREAD_VSIX) return;
  await run(process.execPath, ['scripts/package.mjs']);
  process.env.BREAD_VSIX = vsixPath;
}
