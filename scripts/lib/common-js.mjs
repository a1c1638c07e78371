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
        const { code } = await build.esbuild.transform(withPlainRequires(text), {
          ...COMMON_JS,
          minify: true,
        });
        await fs.writeFile(path, code);
      }
    });
  },
};

const IMPORT = /\bimport(?:\*as | )?([\w$]+|\{[\w$ ,]*\}) ?from"([^"]+)";/g;
const EXPORT = /\bexport\{([\w$ ,]*)\};\s*$/;

/**
 * Left alone, each of the source's files would require `vscode` and Node's modules again and copy all their exports,
 * and the parts would reach each other through getters. Both slow activation, and neither is needed: no module
 * reassigns what it exports.
 */
function withPlainRequires(code) {
  const variables = new Map();
  const bindings = [];
  const body = code
    .replace(IMPORT, (_, clause, name) => {
      if (!variables.has(name)) variables.set(name, `module${variables.size}`);
      bindings.push(`var ${clause.replaceAll(' as ', ':')} = ${variables.get(name)};`);
      return '';
    })
    .replace(EXPORT, (_, names) => `module.exports = {${names.replace(/([\w$]+) as ([\w$]+)/g, '$2:$1')}};`);
  const requires = [...variables].map(([name, variable]) => `var ${variable} = require("${name}");`);
  return ['"use strict";', ...requires, ...bindings, body].join('\n');
}
