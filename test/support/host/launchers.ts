// Two ways to run the one in-host suite. Each resolves when the editor has finished with it.
import path from 'node:path';
import { runTests } from '@vscode/test-electron';
import {
  installArguments,
  profileArguments,
  settingsFile,
  withoutEditorVariables,
  writeSettings,
} from '../../../scripts/editor/profile.mjs';
import { run } from '../../../scripts/lib/processes.mjs';
import { KEY_VARIABLES } from '../../../src/core/model/providers';
import { removeFolder, scratchFolder, writeFiles } from '../editor/folders';
import { testedVsix } from '../editor/package';
import { startServer, TEST_SETTINGS } from '../editor/start-editor';
import { loadWorkbench } from '../editor/workbench';
import { startModelServer } from '../model-server';
import { until } from '../until';

/** For an editor that never reports back. Each test has its own, shorter limit. */
const SUITE_TIMEOUT_MS = 600_000;

export async function runInDesktop(desktop: { executable: string; cli: string }, suite: string) {
  const profile = scratchFolder();
  const model = await startModelServer();
  try {
    writeSettings(settingsFile(profile, 'User'), { ...TEST_SETTINGS, 'bread.baseUrl': model.url });
    const env = withoutEditorVariables(process.env);
    await run(desktop.cli, [...profileArguments(profile), ...installArguments([testedVsix])], { env });

    const workspace = writeFiles(path.join(profile, 'workspace'), {});
    // test-electron lays these over our own environment, and `undefined` removes a variable.
    const unwanted = [...KEY_VARIABLES, ...Object.keys(process.env).filter((name) => !(name in env))];
    await runTests({
      vscodeExecutablePath: desktop.executable,
      extensionDevelopmentPath: path.dirname(suite),
      extensionTestsPath: suite,
      extensionTestsEnv: Object.fromEntries(unwanted.map((name) => [name, undefined])),
      // The system's own store of secrets would ask for a password, or be missing.
      launchArgs: [workspace, ...profileArguments(profile), '--use-inmemory-secretstorage'],
    });
  } finally {
    await model.close();
    removeFolder(profile);
  }
}

export async function runInCodeServer(suite: string) {
  // Recent versions take a suite from the address only under this flag.
  const editor = await startServer({ env: { VSCODE_OPTIONS: 'enable-smoke-test-driver' } });
  try {
    let exit: { code: number } | undefined;
    const errors: string[] = [];
    await editor.context.exposeFunction('codeAutomationExit', (code: number) => (exit = { code }));
    editor.context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));

    const address = new URL(editor.addressOf(editor.workspace));
    const remote = (file: string) => `vscode-remote://${address.host}${encodeURI(file)}`;
    const payload = {
      extensionDevelopmentPath: remote(path.dirname(suite)),
      extensionTestsPath: remote(suite),
    };
    address.searchParams.set('payload', JSON.stringify(Object.entries(payload)));
    await loadWorkbench(await editor.context.newPage(), address.href);

    await until('the in-host suite', () => exit, SUITE_TIMEOUT_MS);
    if (exit?.code !== 0) throw new Error(`The editor could not run the suite:\n${errors.join('\n')}`);
  } finally {
    await editor.stop();
  }
}
