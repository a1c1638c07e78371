import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { ALIASES } from '../../../scripts/lib/bundle.mjs';
import { manifest, root } from '../../../scripts/lib/project.mjs';
import { writeFiles } from '../editor/folders';

const TESTS = path.join(root, 'test/host');
const RUNNER = path.join(import.meta.dirname, 'runner.ts');

/** BREAD_HOST_FILES, a list with commas, keeps only the files whose paths hold one of its items. */
function testFiles() {
  const wanted = (process.env.BREAD_HOST_FILES ?? '').split(',');
  return fs
    .readdirSync(TESTS)
    .filter(
      (file) => file.endsWith('.test.ts') && wanted.some((part) => `./test/host/${file}`.includes(part)),
    )
    .sort();
}

/** Makes `folder` an extension that holds only the suite. The product is installed beside it, from its .vsix. */
export async function bundleSuite(folder: string, resultsFile: string) {
  const suiteManifest = {
    name: 'host-suite',
    publisher: manifest.publisher,
    version: manifest.version,
    engines: manifest.engines,
    extensionKind: manifest.extensionKind,
    main: 'suite.js',
    // So that a test can stand in for a model that another extension provides.
    contributes: { languageModelChatProviders: [{ vendor: 'host-suite', displayName: 'Host suite' }] },
  };
  writeFiles(folder, { 'package.json': JSON.stringify(suiteManifest) });

  const contents = `
    import { runTests } from ${JSON.stringify(RUNNER)};
    ${testFiles()
      .map((file) => `import './${file}';`)
      .join('\n')}
    export const run = () => runTests(${JSON.stringify(resultsFile)});`;

  const outfile = path.join(folder, suiteManifest.main);
  await esbuild.build({
    stdin: { contents, resolveDir: TESTS },
    absWorkingDir: root,
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
    alias: { ...ALIASES, vitest: RUNNER },
    define: { 'import.meta.dirname': JSON.stringify(TESTS) },
  });
  return outfile;
}
