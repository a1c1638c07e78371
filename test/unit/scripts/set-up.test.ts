import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { expect, test } from 'vitest';
import { hasDisplay } from '../../../scripts/editor/desktop.mjs';
import { isInstalled } from '../../../scripts/lib/dependencies.mjs';
import { withLock } from '../../../scripts/lib/lock.mjs';
import { noticeOf, packageFolders } from '../../../scripts/lib/notices.mjs';
import { batchCommand, findOnPath } from '../../../scripts/lib/processes.mjs';
import { root } from '../../../scripts/lib/project.mjs';
import { writeFiles } from '../../support/editor/folders';
import { temporaryFolder } from '../../support/temporary';

test.each(['start', 'test', 'package', 'build', 'run', 'serve-model'])(
  'scripts/%s.mjs loads before any package is installed',
  async (name) => {
    const { metafile } = await esbuild.build({
      entryPoints: [path.join(root, `scripts/${name}.mjs`)],
      bundle: true,
      write: false,
      metafile: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
    });
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports);
    const eager = imports.filter(({ kind, external }) => external && kind === 'import-statement');
    expect(eager.map((entry) => entry.path).filter((name) => !name.startsWith('node:'))).toEqual([]);
  },
);

test('dependencies are installed again only when one is absent or has another version', () => {
  const locked = { '': {}, a: { version: '2' }, 'for-another-platform': { version: '1', optional: true } };
  expect(isInstalled(locked, { a: { version: '2' } })).toBe(true);
  expect(isInstalled(locked, { a: { version: '1' } })).toBe(false);
  expect(isInstalled(locked, {})).toBe(false);
});

test('a tier that lacks its editor says so, and fails in CI', () => {
  const env = { ...process.env, CI: 'true', BREAD_CODE_SERVER: path.join(temporaryFolder(), 'absent') };
  const result = spawnSync(process.execPath, ['scripts/test.mjs', 'e2e'], {
    cwd: root,
    env,
    encoding: 'utf8',
  });

  expect(result.stderr).toMatch(/e2e tier cannot be set up: BREAD_CODE_SERVER names .*absent/);
  expect(result.stdout.trim().split('\n').at(-1)).toBe('0 passed, 1 failed, 0 skipped');
  expect(result.status).toBe(1);
});

test('a folder named like a program is passed over on PATH', () => {
  const decoy = writeFiles(temporaryFolder(), { 'node/file': '' });
  const searchPath = [decoy, path.dirname(process.execPath)].join(path.delimiter);
  expect(findOnPath(['absent', 'node'], searchPath)).toBe(process.execPath);
});

test('a batch file gets spaces, percent signs and a final backslash as they are', () => {
  expect(batchCommand('C:\\VS Code\\code.cmd', ['我的 项目 & co', '%TEMP%', 'D:\\'])).toBe(
    '"C:\\VS Code\\code.cmd" "我的 项目 & co" ""^%"TEMP"^%"" "D:\\\\"',
  );
});

test('only Linux can lack a display', () => {
  expect(hasDisplay({ platform: 'linux', env: {} })).toBe(false);
  expect(hasDisplay({ platform: 'linux', env: { WAYLAND_DISPLAY: 'wayland-0' } })).toBe(true);
  expect(hasDisplay({ platform: 'win32', env: {} })).toBe(true);
});

test('a lock lets one in at a time, and is taken from a process that has died', async () => {
  const file = path.join(temporaryFolder(), 'lock');
  fs.writeFileSync(file, String(spawnSync(process.execPath, ['--version']).pid));

  const steps = [];
  const work = async () => {
    steps.push('in');
    await fs.promises.stat(file);
    steps.push('out');
  };
  await Promise.all([withLock(file, work), withLock(file, work)]);
  expect(steps).toEqual(['in', 'out', 'in', 'out']);
});

test('each bundled package is noticed once, scoped and nested ones too', () => {
  const files = [
    'src/a.ts',
    'node_modules/a/x.js',
    'node_modules/a/y.js',
    'node_modules/a/node_modules/@s/b/z.js',
  ];
  expect(packageFolders(files)).toEqual(['node_modules/a', 'node_modules/a/node_modules/@s/b']);
});

test('a notice holds the text of the licence, and a package without one is refused', () => {
  const folder = writeFiles(temporaryFolder(), { 'package.json': '{ "name": "rye", "version": "1.0.0" }' });
  expect(() => noticeOf(folder)).toThrow('rye is bundled, but states no licence.');

  writeFiles(folder, { 'LICENCE.md': 'Do as you like.' });
  expect(noticeOf(folder)).toMatch(/rye 1\.0\.0\s+Do as you like\./);
});
