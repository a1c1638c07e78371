// An Ollama server of our own, with its models in the cache folder.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { fetchProgram } from '../lib/conda.mjs';
import { findOnPath } from '../lib/processes.mjs';
import { cache } from '../lib/project.mjs';
import { killTree, portOrAny, spawnServer } from '../lib/servers.mjs';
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
  const port = await portOrAny(Number(process.env.BREAD_OLLAMA_PORT ?? USUAL_PORT));
  const env = {
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_MODELS: store,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_KEEP_ALIVE: '1h', // Unloading also drops the cached prompt, which takes a CPU long to read again.
  };

  fs.mkdirSync(home, { recursive: true });
  const { server, address: host } = await spawnServer(program, ['serve'], {
    env,
    logFile: path.join(home, 'server.log'),
    listening: /Listening on (\S+) /,
  });

  async function create(model, folder, source, flags) {
    fs.writeFileSync(path.join(folder, 'Modelfile'), modelfile(model, source));
    const options = { env: { ...env, OLLAMA_HOST: host }, cwd: folder, maxBuffer: Infinity };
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
