import { root } from '../lib/project.mjs';

/** The name of a provider's key variable that is set. The list is the extension's own. */
export async function findKeyVariable(env) {
  const esbuild = await import('esbuild');
  const { outputFiles } = await esbuild.build({
    stdin: { contents: "export { KEY_VARIABLES } from './src/core/model/providers';", resolveDir: root },
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  const { KEY_VARIABLES } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return KEY_VARIABLES.find((name) => env[name]?.trim());
}
