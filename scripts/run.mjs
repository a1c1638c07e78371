// Bundles a TypeScript file and runs it from the project's root: node scripts/run.mjs <file> [arguments].
// If the file is a benchmark, which exports `measure`, its rows are printed.
import fs from 'node:fs';
import { bundle } from './lib/bundle.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { exitCodeOf } from './lib/processes.mjs';

const [file, ...args] = process.argv.slice(2);
if (!file || !fs.existsSync(file)) {
  console.error(file ? `There is no file ${file}.` : 'Usage: node scripts/run.mjs <file.ts> [arguments]');
  process.exit(2);
}

await installDependencies();
const outfile = await bundle(file).catch(() => process.exit(1)); // esbuild has printed the errors.

process.exitCode = await exitCodeOf(process.execPath, [
  '--expose-gc',
  '--enable-source-maps',
  outfile,
  ...args,
]);
