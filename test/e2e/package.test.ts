import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/project.mjs';
import { testedVsix } from '../support/editor/package';

const RUNS = [
  /^(package(\.nls.*)?\.json|readme\.md|LICENSE\.txt)$/,
  /^l10n\/bundle\.l10n\..+\.json$/,
  /^media\/(icon\.png|bread\.svg|walkthrough\/.+\.svg)$/,
  /^dist\/.+\.(js|css|ttf|wasm)$/,
];
const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';

/** From the zip's central directory, whose place and count are in its last 22 bytes. */
function namesInZip(zip: Buffer) {
  let at = zip.readUInt32LE(zip.length - 6);
  return Array.from({ length: zip.readUInt16LE(zip.length - 12) }, () => {
    const [name, extra, comment] = [28, 30, 32].map((offset) => zip.readUInt16LE(at + offset));
    const start = at + 46;
    at = start + name + extra + comment;
    return zip.toString('utf8', start, start + name);
  });
}

test('the package holds only what runs, and the licences of what it bundles', () => {
  const files = namesInZip(fs.readFileSync(testedVsix)).flatMap(
    (name) => /^extension\/(.*)/.exec(name)?.[1] ?? [],
  );
  expect(files.filter((file) => !RUNS.some((pattern) => pattern.test(file)))).toEqual([NOTICES]);

  const notices = fs.readFileSync(path.join(root, NOTICES), 'utf8');
  for (const name of ['openai', 'valibot', 'preact', '@vscode/codicons', '@vscode/tree-sitter-wasm']) {
    expect(notices).toContain(`\n${name} `);
  }
});
