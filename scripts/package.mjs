// Builds the extension and writes bread-agent-<version>.vsix in the project's root.
import fs from 'node:fs';
import path from 'node:path';
import { installDependencies } from './lib/dependencies.mjs';
import { withLock } from './lib/lock.mjs';
import { run } from './lib/processes.mjs';
import { cache, root, vsixPath } from './lib/project.mjs';
import { writeVsix } from './lib/vsix.mjs';

/** The size that the README promises. */
const MAX_BYTES = 1_200_000;

try {
  await installDependencies();
  // Two test runs may package at once, and each begins by emptying dist/.
  await withLock(path.join(cache, 'package.lock'), async () => {
    await run(process.execPath, ['scripts/build.mjs']);
    await writeVsix(root, vsixPath);
  });

  const { size } = fs.statSync(vsixPath);
  console.log(`Packaged ${path.basename(vsixPath)} (${Math.round(size / 1000)} KB).`);
  if (size > MAX_BYTES) throw new Error(`That is over the limit of ${MAX_BYTES / 1000} KB.`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
