import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/project.mjs';

const RUNS = [
  /^(package(\.nls.*)?\.json|README\.md|LICENSE)$/,
  /^l10n\/bundle\.l10n\..+\.json$/,
  /^media\/(icon\.png|bread\.svg|walkthrough\/.+\.svg)$/,
  /^dist\/.+\.(js|css|ttf|wasm)$/,
];
const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';

test('the package holds only what runs, and the licences of what it bundles', () => {
  const vsce = ['node_modules/@vscode/vsce/vsce', 'ls', '--no-dependencies'];
  const files = execFileSync(process.execPath, vsce, { cwd: root, encoding: 'utf8' }).trim().split(/\r?\n/);
  expect(files.filter((file) => !RUNS.some((pattern) => pattern.test(file)))).toEqual([NOTICES]);

  const notices = fs.readFileSync(path.join(root, NOTICES), 'utf8');
  for (const name of ['openai', 'zod', 'preact', '@vscode/codicons', '@vscode/tree-sitter-wasm']) {
    expect(notices).toContain(`\n${name} `);
  }
});
