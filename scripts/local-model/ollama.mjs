// An Ollama server of our own, with its models in the cache folder.
import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { fetchProgram } from '../lib/conda.mjs';
import { findOnPath } from '../lib/processes.mjs';
import { cache } from '../lib/project.mjs';
import { freePort, killTree, waitForServer } from '../lib/servers.mjs';
import { modelfile } from './models.mjs';

/** The extension knows Ollama by its usual port. BREAD_OLLAMA_PORT chooses another, or with 0 any. */
const USUAL_PORT = 11434;

const home = path.join(cache, 'ollama');
const store = path.join(home, 'models');
const markerOf = (model) => path.join(home, `${model.name}.imported`);

export const isImported = (model) => fs.existsSync(markerOf(model));

export async function findOllama() {
  return findOnPath(['ollama']) ?? fetchProgram('ollama', 'ollama=0.24.0');
}

/** An import leaves two full copies of the weights behind, which no model refers to. */
function removeUnusedBlobs() {
  const manifests = fs
    .readdirSync(path.join(store, 'manifests'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), 'utf8'));

  for (const blob of fs.readdirSync(path.join(store, 'blobs'))) {
    const used = manifests.some((manifest) => manifest.includes(blob.replace('-', ':')));
    if (!used) fs.rmSync(path.join(store, 'blobs', blob));
  }
}

export async function startOllama(program) {
  const host = `127.0.0.1:${await freePort(Number(process.env.BREAD_OLLAMA_PORT ?? USUAL_PORT))}`;
  const env = {
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: host,
    OLLAMA_MODELS: store,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_KEEP_ALIVE: '1h', // Unloading also drops the cached prompt, which takes a CPU long to read again.
  };

  fs.mkdirSync(home, { recursive: true });
  const logFile = path.join(home, 'server.log');
  const log = fs.openSync(logFile, 'w');
  const server = spawn(program, ['serve'], { env, stdio: ['ignore', log, log] });
  fs.closeSync(log);
  await waitForServer(server, `http://${host}/api/version`, logFile);

  async function create(model, folder, source, flags) {
    fs.writeFileSync(path.join(folder, 'Modelfile'), modelfile(model, source));
    const options = { env, cwd: folder, maxBuffer: Infinity };
    await promisify(execFile)(program, ['create', model.name, ...flags], options).catch((error) => {
      throw new Error(
        `Ollama could not import ${model.name}: ${/Error: (.*)/.exec(error.stderr)?.[1] ?? error}`,
      );
    });
    removeUnusedBlobs();
  }

  return {
    baseUrl: `http://${host}/v1`,
    stop: () => killTree(server),

    /** At eight bits a weight, which halves the memory that it needs. */
    async importWeights(model, folder) {
      await create(model, folder, '.', ['--quantize', 'q8_0']);
      fs.writeFileSync(markerOf(model), '');
    },

    /** Brings an imported model's template and context length up to date. */
    refresh: (model) => create(model, home, model.name, []),
  };
}
