// esbuild splits a bundle at `import()` only for ES modules, and an extension loads faster as CommonJS.
import fs from 'node:fs/promises';

export const COMMON_JS = {
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  supported: { 'dynamic-import': false },
};

/** An esbuild plugin that builds minified ES modules, and converts each. */
export const splitCommonJs = {
  name: 'split-common-js',
  setup(build) {
    Object.assign(build.initialOptions, { format: 'esm', splitting: true, write: false, supported: {} });
    build.onEnd(async ({ outputFiles = [] }) => {
      for (const { path, text } of outputFiles) {
        const { code } = await build.esbuild.transform(requireOnce(text), { ...COMMON_JS, minify: true });
        await fs.writeFile(path, code);
      }
    });
  },
};

const EXTERNAL_IMPORT = /\bimport(?:\*as | )?([\w$]+|\{[\w$ ,]*\}) ?from"(vscode|node:[\w/]+)";/g;

/** Left alone, each of the source's files would require `vscode` and Node's modules again, and copy all their exports. */
function requireOnce(code) {
  const variables = new Map();
  const bindings = [];
  const body = code.replace(EXTERNAL_IMPORT, (_, clause, name) => {
    if (!variables.has(name)) variables.set(name, `external${variables.size}`);
    bindings.push(`var ${clause.replaceAll(' as ', ':')} = ${variables.get(name)};`);
    return '';
  });
  const requires = [...variables].map(([name, variable]) => `var ${variable} = require("${name}");`);
  return [...requires, ...bindings, body].join('\n');
}
