const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const report = (value) => fs.writeFileSync(process.env.PROBE_REPORT, JSON.stringify(value));

async function timeActivation() {
  const bread = vscode.extensions.getExtension('bread-agent.bread-agent');
  // In some windows, Chat has already asked every provider for its models.
  if (bread.isActive) return report({ early: true });
  const dist = path.join(bread.extensionPath, 'dist');

  const lazy = (file) => file.startsWith(path.join(dist, 'lazy'));

  // `activate()` also waits for the window, so only the loading and the call are timed, as VS Code times them.
  let result;
  const load = require.extensions['.js'];
  require.extensions['.js'] = (module, file) => {
    if (file !== path.join(dist, 'extension.js')) return load(module, file);
    const loading = time(() => load(module, file));
    const { activate } = module.exports;

    // The SDK follows at once, so that it shares the cores with the same work of the editor's.
    const timed = (context) => {
      const activation = loading + time(() => activate(context));
      const loaded = Object.keys(require.cache).filter(lazy);
      result = { activation, loaded, sdk: time(() => require(path.join(dist, 'lazy/openai.js'))) };
    };
    module.exports = { ...module.exports, activate: timed };
  };
  await quiet();
  await bread.activate();
  require.extensions['.js'] = load;
  if (!result) throw new Error('The activation was not seen.');

  report(result);
}

/** A window that is still starting takes both cores, in bursts that would slow one side of the ratio alone. */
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
