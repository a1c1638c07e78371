const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const report = (value) => fs.writeFileSync(process.env.PROBE_REPORT, JSON.stringify(value));

async function timeActivation() {
  const bread = vscode.extensions.getExtension('bread-agent.bread-agent');
  if (bread.isActive) throw new Error('It is active already.');
  const dist = path.join(bread.extensionPath, 'dist');

  // `activate()` also waits for a busy window, so only the loading and the call are timed, as VS Code times them.
  let activation = 0;
  const load = require.extensions['.js'];
  require.extensions['.js'] = (module, file) => {
    if (file !== path.join(dist, 'extension.js')) return load(module, file);
    activation += time(() => load(module, file));
    const { activate } = module.exports;
    module.exports = {
      ...module.exports,
      activate: (context) => void (activation += time(() => activate(context))),
    };
  };
  await quiet();
  await bread.activate();
  require.extensions['.js'] = load;
  if (activation === 0) throw new Error('The activation was not seen.');

  const toolbox = path.join(
    dist,
    fs.readdirSync(dist).find((name) => name.startsWith('toolbox')),
  );
  const loaded = Object.keys(require.cache).filter(
    (file) => file === toolbox || file.startsWith(path.join(dist, 'lazy')),
  );
  await quiet();
  const sdk = time(() => require(path.join(dist, 'lazy/openai.js')));
  report({ activation, sdk, toolbox: time(() => require(toolbox)), loaded });
}

/** A window that is still starting takes both cores, and would slow one side of the ratio more than the other. */
async function quiet() {
  const idle = () => os.cpus().reduce((sum, { times }) => sum + times.idle, 0) / os.cpus().length;
  for (let look = 0; look < 40; look++) {
    const before = idle();
    await sleep(250);
    if (idle() - before > 210) return;
  }
}

function time(work) {
  const started = performance.now();
  work();
  return performance.now() - started;
}

exports.activate = () => {
  vscode.commands.registerCommand('probe.activate', timeActivation);
  vscode.commands.registerCommand('probe.wake', () => report({}));
};
