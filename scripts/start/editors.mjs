// The editors that `npm start` can open. Each is `{ settings, open(packages, folder, flags) }`.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startCodeServer } from '../editor/code-server.mjs';
import { downloadDesktop, hasDisplay } from '../editor/desktop.mjs';
import {
  installArguments,
  profileArguments,
  QUIET_SETTINGS,
  settingsFile,
  withoutEditorVariables,
  writeSettings,
} from '../editor/profile.mjs';
import { pathWithBubblewrap } from '../lib/bubblewrap.mjs';
import { findOnPath, run } from '../lib/processes.mjs';
import { codeServer } from '../lib/programs.mjs';
import { cache } from '../lib/project.mjs';
import { portOrAny } from '../lib/servers.mjs';
import { serveSignInLink } from './sign-in.mjs';

/** A browser keeps saved keys by port, so the same one is used whenever it is free. */
const PREFERRED_PORT = 8731;

/** On macOS, VS Code puts a socket in its profile, and the path of a socket holds at most 103 bytes. */
const MAX_MACOS_PROFILE_BYTES = 80;

const env = withoutEditorVariables(process.env);

export async function findEditor() {
  if (process.platform === 'linux') await addBubblewrap();

  const code = process.env.BREAD_CODE_SERVER ? undefined : findOnPath(['code']);
  if (code && !opensRemoteWindow(fs.realpathSync(code), process.env)) return desktopEditor(code, []);

  const { cli, missing } = await downloadDesktop();
  // Chromium's sandbox on Linux needs a helper that only a system package can install.
  if (cli) return desktopEditor(cli, process.platform === 'linux' ? ['--no-sandbox'] : []);

  console.log(`Using code-server rather than desktop VS Code, because ${missing}.`);
  return browserEditor(await codeServer());
}

/** The editor is of use without the sandbox, and says so in Auto mode. */
async function addBubblewrap() {
  try {
    env.PATH = await pathWithBubblewrap();
    // As VS Code's own launcher does. Otherwise a login shell would reset PATH.
    env.VSCODE_CLI = '1';
  } catch (error) {
    console.log(`Going on without a sandbox. ${error.message}`);
  }
}

/** Over SSH, in a container or in WSL, `code` ignores a profile of ours and would install into the user's own. */
export function opensRemoteWindow(code, { WSL_DISTRO_NAME }) {
  return code.includes('/remote-cli/') || Boolean(WSL_DISTRO_NAME && code.startsWith('/mnt/'));
}

/** It is kept between runs, with its keys and conversations. BREAD_PROFILES chooses where. */
function createProfile(name) {
  let profile = path.resolve(process.env.BREAD_PROFILES ?? path.join(cache, 'profiles'), name);
  if (process.platform === 'darwin' && Buffer.byteLength(profile) > MAX_MACOS_PROFILE_BYTES) {
    profile = path.join(
      os.tmpdir(),
      `bread-${createHash('sha256').update(profile).digest('hex').slice(0, 8)}`,
    );
  }
  fs.mkdirSync(profile, { recursive: true, mode: 0o700 });
  if (!fs.existsSync(settingsFile(profile, 'User')))
    writeSettings(settingsFile(profile, 'User'), QUIET_SETTINGS);
  return profile;
}

function desktopEditor(cli, ownFlags) {
  const profile = createProfile('desktop');
  return {
    settings: settingsFile(profile, 'User'),
    async open(packages, folder, flags) {
      await run(cli, [...profileArguments(profile), ...installArguments(packages)], { env });
      await run(cli, [...profileArguments(profile), ...ownFlags, ...flags, '--new-window', folder], { env });
      console.log(`Opened ${folder} in VS Code, with a profile of its own in ${profile}.`);
      if (!hasDisplay()) console.log('There is no display. Set BREAD_CODE_SERVER=4.114.0 to use a browser.');
    },
  };
}

/** The second choice is fixed too, so that a key which is entered there is found there the next time. */
export async function choosePort(preferred) {
  if (await portOrAny(preferred)) return preferred;
  console.log(
    `Port ${preferred} is busy, perhaps with an earlier npm start, so the editor takes another. A browser keeps ` +
      `saved API keys by port: to get yours back, free port ${preferred} and start again, or enter the key again.`,
  );
  return portOrAny(preferred + 1);
}

function browserEditor(launcher) {
  const profile = createProfile('code-server');
  return {
    settings: settingsFile(profile, 'Machine'),
    async open(packages, folder, flags) {
      const password = randomUUID();
      const port = await choosePort(PREFERRED_PORT);
      const server = await startCodeServer({ launcher, profile, packages, env, password, port, args: flags });
      process.once('exit', server.stop);
      server.process.once('exit', (code) => process.exit(code ?? 1));

      const address = `${server.origin}/?folder=${encodeURIComponent(folder)}`;
      console.log(`\nOpen ${await serveSignInLink(address, password)}\n`);
      console.log(`That link signs you in to ${address}`);
      console.log(`Its password, for a forwarded port, is ${password}`);
      console.log('Ctrl+C stops the editor.');
    },
  };
}
