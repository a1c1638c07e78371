// An editor profile of our own, so that the user's settings and extensions are never touched.
import fs from 'node:fs';
import path from 'node:path';

export function profileArguments(profile) {
  return [
    '--user-data-dir',
    path.join(profile, 'data'),
    '--extensions-dir',
    path.join(profile, 'extensions'),
  ];
}

export function installArguments(packages) {
  return [...packages.flatMap((file) => ['--install-extension', path.resolve(file)]), '--force'];
}

/** code-server is a remote window, so it reads machine-scoped settings, such as the endpoint, from `Machine`. */
export function settingsFile(profile, scope) {
  return path.join(profile, 'data', scope, 'settings.json');
}

export function writeSettings(file, settings) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `${JSON.stringify(settings, null, 2)}\n`);
}

/** Nothing that covers the panel at start-up, and nothing that calls home. */
export const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
};

/** What an editor's terminal and npm add. It would redirect a new editor, or npm in that editor's terminals. */
export function withoutEditorVariables(env) {
  const inherited =
    /^(VSCODE_|ELECTRON_RUN_AS_NODE$|CODE_SERVER_|(HASHED_)?PASSWORD$|PORT$|npm_(package_|config_\w*prefix$))/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !inherited.test(name)));
}
