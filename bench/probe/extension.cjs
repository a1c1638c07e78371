const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');

const report = (value) => fs.writeFileSync(process.env.PROBE_REPORT, JSON.stringify(value));

async function timeActivation() {
  const bread = vscode.extensions.getExtension('bread-agent.bread-agent');
  if (bread.isActive) throw new Error('It is active already.');
  const lazy = path.join(bread.extensionPath, 'dist/lazy');

  const started = performance.now();
  await bread.activate();
  const activated = performance.now();
  const loaded = Object.keys(require.cache).filter((file) => file.startsWith(lazy));
  require(path.join(lazy, 'openai.js'));
  report({ activation: activated - started, sdk: performance.now() - activated, loaded });
}

exports.activate = () => {
  vscode.commands.registerCommand('probe.activate', timeActivation);
  vscode.commands.registerCommand('probe.wake', () => report({}));
};
