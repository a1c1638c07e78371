// npm run test:current [-- tiers or paths]: the tests that need an editor, on a recent VS Code.
import { OFFLINE, pathWithBubblewrap } from './lib/bubblewrap.mjs';
import { chromiumPath } from './lib/chromium.mjs';
import { currentCodeServer } from './lib/current-vscode.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { main } from './lib/main.mjs';
import { exitCodeOf } from './lib/processes.mjs';
import { chooseTiers } from './test/tiers.mjs';

await main(async () => {
  if (process.platform !== 'linux')
    throw new Error('This needs Linux. Elsewhere, "npm test -- host" uses the current desktop VS Code.');
  const args = process.argv.length > 2 ? process.argv.slice(2) : ['host', 'e2e'];
  // A slip in the arguments should not wait for the download.
  chooseTiers(args);

  await installDependencies();
  const env = {
    ...process.env,
    PATH: await pathWithBubblewrap(),
    BREAD_CHROMIUM: await chromiumPath(),
    BREAD_CODE_SERVER: await currentCodeServer(),
  };
  // This editor asks its marketplace for extensions as it starts.
  process.exitCode = await exitCodeOf('bwrap', [...OFFLINE, process.execPath, 'scripts/test.mjs', ...args], {
    env,
  });
});
