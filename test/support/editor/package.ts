import { run } from '../../../scripts/lib/processes.mjs';
import { vsixPath } from '../../../scripts/lib/project.mjs';

/** The package under test. */
export const testedVsix = process.env.BREAD_VSIX ?? vsixPath;

/** Vitest's global set-up: packages the source as it is now, unless BREAD_VSIX names a package. */
export async function setup() {
  if (process.env.BREAD_VSIX) return;
  await run(process.execPath, ['scripts/package.mjs']);
  process.env.BREAD_VSIX = vsixPath;
}
