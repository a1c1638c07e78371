// pi, the leanest of the peers. It is fetched for the benchmark and the evaluation alone.
import fs from 'node:fs';
import path from 'node:path';
import { fetchProgram } from '../../scripts/lib/conda.mjs';
import { findOnPath, run } from '../../scripts/lib/processes.mjs';
import { cache } from '../../scripts/lib/project.mjs';
import { writeFiles } from '../../test/support/editor/folders';
import { temporaryFolder } from '../../test/support/temporary';

const PACKAGE = '@earendil-works/pi-coding-agent';
const VERSION = '1.10.0';

/** pi needs Node 22.19, and every contestant runs on the same one. */
export async function nodeForAll() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major * 100 + minor >= 2219 ? process.execPath : fetchProgram('node', 'nodejs=22');
}

/** Returns how to start it on an endpoint, with a scratch home and nothing that calls out. */
export async function installPi() {
  const prefix = path.join(cache, `pi-${VERSION}`);
  const cli = path.join(prefix, 'node_modules', PACKAGE, 'dist/bundle/cli.js');
  if (!fs.existsSync(cli)) {
    await run(findOnPath(['npm']), [
      'install',
      '--silent',
      '--ignore-scripts',
      '--prefix',
      prefix,
      `${PACKAGE}@${VERSION}`,
    ]);
  }

  return (
    { baseUrl, model = 'deepseek-flash', apiKey = 'unused', contextWindow = 1_000_000, reasoning = true },
    settings = {},
  ) => {
    const models = [{ id: model, reasoning, contextWindow, maxTokens: Math.min(32_000, contextWindow / 4) }];
    const endpoint = {
      baseUrl,
      api: 'openai-completions',
      apiKey,
      compat: { supportsDeveloperRole: false },
      models,
    };
    const HOME = writeFiles(temporaryFolder(), {
      '.pi/agent/settings.json': JSON.stringify({ enableInstallTelemetry: false, ...settings }),
      '.pi/agent/models.json': JSON.stringify({ providers: { endpoint } }),
    });
    return {
      args: [cli, '--provider', 'endpoint', '--model', model],
      env: { HOME, PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
    };
  };
}
