import path from 'node:path';
import { exitCodeOf, findOnPath, isProgram } from './processes.mjs';
import { chosenProgram } from './programs.mjs';
import { root } from './project.mjs';

/** Chromium without a browser's own windows and services, which take seconds to start. */
const HEADLESS = 'chromium-headless-shell';
const NAMES = [
  HEADLESS,
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'microsoft-edge',
];
const MACOS_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

/** The browser for end-to-end tests: BREAD_CHROMIUM, an installed one, or one that this call fetches. */
export async function chromiumPath() {
  if (process.env.BREAD_CHROMIUM) return chosenProgram('BREAD_CHROMIUM');

  const { chromium } = await import('playwright-core');
  const find = () => findOnPath(NAMES) ?? [MACOS_CHROME, chromium.executablePath()].find(isProgram);
  if (!find()) await install();

  const found = find();
  if (found) return found;
  throw new Error('Chromium is not on PATH and could not be fetched. Install it, or set BREAD_CHROMIUM.');
}

async function install() {
  console.log('Fetching Chromium…');
  // A container or CI machine lacks the browser's system libraries too, and only its own packages bring them.
  if (process.getuid?.() === 0 && findOnPath(['apt-get'])) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    await exitCodeOf('apt-get', ['update', '-qq']);
    for (const name of [HEADLESS, 'chromium']) {
      await exitCodeOf('apt-get', ['install', '-y', '-qq', '--no-install-recommends', name], { env });
      if (findOnPath(NAMES)) return;
    }
  }
  const playwright = path.join(root, 'node_modules/playwright-core/cli.js');
  await exitCodeOf(process.execPath, [playwright, 'install', '--no-shell', 'chromium']);
}
