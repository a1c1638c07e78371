// Bundles the extension into dist/. With --watch it rebuilds on change, with source maps, for F5.
import fs from 'node:fs/promises';
import path from 'node:path';
import * as esbuild from 'esbuild';

const root = path.dirname(import.meta.dirname);
const watch = process.argv.includes('--watch');

/** Large packages that the source loads with `import()`. Each is a file of its own, so activation skips it. */
const LAZY_PACKAGES = ['openai', 'iconv-lite', 'chardet', '@vscode/tree-sitter-wasm'];
const GRAMMARS = ['tree-sitter.wasm', 'tree-sitter-bash.wasm', 'tree-sitter-powershell.wasm'];

const lazyFile = (name) => `lazy/${path.basename(name)}`;
const lazyPackages = {
  name: 'lazy-packages',
  setup(build) {
    build.onResolve({ filter: /^[^.]/ }, ({ path: name, kind }) =>
      kind === 'dynamic-import' && LAZY_PACKAGES.includes(name)
        ? { path: `./${lazyFile(name)}.js`, external: true }
        : undefined,
    );
  },
};

const common = { absWorkingDir: root, outdir: 'dist', bundle: true, minify: !watch, sourcemap: watch };
const node = { ...common, platform: 'node', target: 'node20', format: 'cjs' };
const bundles = [
  {
    ...node,
    entryPoints: ['src/extension.ts'],
    external: ['vscode'],
    supported: { 'dynamic-import': false },
    plugins: [lazyPackages],
  },
  { ...node, entryPoints: LAZY_PACKAGES.map((name) => ({ in: name, out: lazyFile(name) })) },
  {
    ...common,
    entryPoints: [
      { in: 'src/webview/main.tsx', out: 'panel' },
      { in: 'media/panel.css', out: 'panel' },
    ],
    tsconfig: 'src/webview/tsconfig.json',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  },
];

await fs.mkdir(path.join(root, 'dist/grammars'), { recursive: true });
for (const file of GRAMMARS) {
  const source = path.join(root, 'node_modules/@vscode/tree-sitter-wasm/wasm', file);
  await fs.copyFile(source, path.join(root, 'dist/grammars', file));
}

for (const options of bundles) {
  if (watch) await (await esbuild.context(options)).watch();
  else await esbuild.build(options);
}
