// Downloads a model's files from Hugging Face, or from the mirror that HF_ENDPOINT names.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';

/** What Ollama imports: weights, configuration and tokenizer. Names with a folder never match. */
const NEEDED = /^(model[\w-]*\.safetensors|[\w.-]+\.json|merges\.txt)$/;
const LIST_TIMEOUT_MS = 20_000;

const hub = () => (process.env.HF_ENDPOINT ?? 'https://huggingface.co').replace(/\/+$/, '');

async function get(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw new Error(`${url} cannot be reached (${error.cause?.code ?? error.message}).`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response;
}

export async function listFiles(repository) {
  const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
  const response = await get(`${hub()}/api/models/${repository}/tree/main`, { signal });
  return (await response.json())
    .filter((file) => NEEDED.test(file.path))
    .map((file) => ({
      name: file.path,
      size: file.size,
      sha256: file.lfs?.oid,
      url: `${hub()}/${repository}/resolve/main/${file.path}`,
    }));
}

/** Goes on where an earlier download stopped. `onProgress` gets the bytes that are on disk, of all files. */
export async function downloadFiles(files, folder, onProgress) {
  fs.mkdirSync(folder, { recursive: true });
  let finished = 0;
  for (const file of files) {
    await download(file, path.join(folder, file.name), (bytes) => onProgress(finished + bytes));
    finished += file.size;
    onProgress(finished);
  }
}

async function download(file, target, onProgress) {
  if (fs.existsSync(target)) return;

  const partial = `${target}.part`;
  let bytes = fs.statSync(partial, { throwIfNoEntry: false })?.size ?? 0;
  if (bytes < file.size || bytes === 0) {
    const response = await get(file.url, { headers: bytes ? { range: `bytes=${bytes}-` } : {} });
    if (response.status !== 206) bytes = 0;

    const output = fs.createWriteStream(partial, { flags: bytes ? 'a' : 'w' });
    async function* count(chunks) {
      for await (const chunk of chunks) {
        onProgress((bytes += chunk.length));
        yield chunk;
      }
    }
    await pipeline(response.body, count, output).catch((error) => {
      throw new Error(`The download of ${file.name} stopped (${error.message}). Run again to go on with it.`);
    });
  }

  if (bytes !== file.size || (file.sha256 && (await sha256Of(partial)) !== file.sha256)) {
    fs.rmSync(partial);
    throw new Error(`${file.name} arrived damaged. Run again to download it afresh.`);
  }
  fs.renameSync(partial, target);
}

async function sha256Of(file) {
  const hash = createHash('sha256');
  for await (const chunk of fs.createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}
