// npm start [-- [folder] [--no-model]]: packages the extension and opens an editor with its panel showing.
import path from 'node:path';
import { installDependencies } from './lib/dependencies.mjs';
import { main } from './lib/main.mjs';
import { run } from './lib/processes.mjs';
import { cache, root, vsixPath } from './lib/project.mjs';
import { writeVsix } from './lib/vsix.mjs';
import { serveSmallModel } from './local-model/provide.mjs';
import { findRunningServer } from './local-model/running.mjs';
import { findEditor } from './start/editors.mjs';
import { configureEndpoint } from './start/endpoint.mjs';
import { findKeyVariable } from './start/keys.mjs';
import { parseOptions } from './start/options.mjs';

/** The editor is of use without a model, so a failure here is only reported. */
async function findLocalModel() {
  const running = await findRunningServer();
  if (running) return running;
  try {
    const served = await serveSmallModel();
    console.log('The model runs until you press Ctrl+C here.');
    return served;
  } catch (error) {
    console.log(`Going on without a local model. ${error.message}`);
  }
}

await main(async () => {
  const { folder, noModel } = parseOptions(process.argv.slice(2), process.env);
  await installDependencies();

  const opener = path.join(cache, 'opener.vsix');
  await run(process.execPath, ['scripts/package.mjs']);
  await writeVsix(path.join(root, 'scripts/start/opener'), opener);

  const editor = await findEditor();
  const outcome = await configureEndpoint({
    file: editor.settings,
    keyVariable: await findKeyVariable(process.env),
    findModel: noModel ? () => undefined : findLocalModel,
  });
  console.log(outcome);

  // Whoever runs this project's scripts trusts it. For any other folder the editor asks, as usual.
  await editor.open([vsixPath, opener], folder, folder === root ? ['--disable-workspace-trust'] : []);
});
