// Bundles a TypeScript file and runs it from the project's root: node scripts/run.mjs <file> [arguments].
// If the file is a benchmark, which exports `measure`, its rows are printed.
import fs from 'node:fs';
import path from 'node:path';
import { installDependencies } from './lib/dependencies.mjs';
import { exitCodeOf } from './lib/processes.mjs';
import { cache, root } from './lib/project.mjs';

/** These find their own files at run time, so they cannot be bundled. */
const EXTERNAL = ['@vscode/test-electron', '@vscode/vsce', 'esbuild', 'playwright-core', 'vitest'];

/** Bundled CommonJS packages expect these. */
const COMMON_JS_GLOBALS = `
  globalThis.require = (await import('node:module')).createRequire(import.meta.url);
  globalThis.__filename = import.meta.filename;
  globalThis.__dirname = import.meta.dirname;`;

const [file, ...args] = process.argv.slice(2);
if (!file || !fs.existsSync(file)) {
  console.error(file ? `There is no file ${file}.` : 'Usage: node scripts/run.mjs <file.ts> [arguments]');
  process.exit(2);
}

await installDependencies();
const esbuild = await import('esbuild');

// Two folders deep, like test/support and scripts/lib, so that their paths to the root still hold.
const outfile = path.join(cache, 'run', `${path.relative(root, file).replace(/\W+/g, '-')}.mjs`);
const contents = `
  const entry = await import(${JSON.stringify(path.resolve(file))});
  if ('measure' in entry) console.table(await entry.measure());`;

await esbuild
  .build({
    stdin: { contents, resolveDir: root },
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    sourcemap: true,
    external: EXTERNAL,
    banner: { js: COMMON_JS_GLOBALS },
  })
  .catch(() => process.exit(1)); // esbuild has printed the errors.

process.exitCode = await exitCodeOf(process.execPath, [
  '--expose-gc',
  '--enable-source-maps',
  outfile,
  ...args,
]);
