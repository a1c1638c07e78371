import fs from 'node:fs';
import path from 'node:path';
import { cache } from '../lib/project.mjs';

/** Without a network the first request fails at once. This bounds one that is silently dropped. */
const TIMEOUT_MS = 10_000;

/**
 * The desktop VS Code that @vscode/test-electron downloads, as `{ executable, cli }`, or `{ missing }` with the
 * reason why there is none. BREAD_VSCODE chooses its version, and then no other editor will do.
 */
export async function downloadDesktop() {
  if (process.env.BREAD_CODE_SERVER) return { missing: 'BREAD_CODE_SERVER is set' };

  const version = process.env.BREAD_VSCODE;
  const desktop = await download(version || 'stable');
  if (version && desktop.missing)
    throw new Error(`VS Code ${version} cannot be run, because ${desktop.missing}.`);
  return desktop;
}

async function download(version) {
  if (!hasDisplay()) return { missing: 'there is no display' };

  const electron = await import('@vscode/test-electron');
  try {
    const guessed = await electron.downloadAndUnzipVSCode({
      version,
      cachePath: path.join(cache, 'programs'),
      timeout: TIMEOUT_MS,
    });
    const executable = executableAt(guessed);
    return { executable, cli: electron.resolveCliPathFromVSCodeExecutablePath(executable) };
  } catch (error) {
    return { missing: `its download failed (${error.code ?? error.message})` };
  }
}

/** On macOS, VS Code 1.110 renamed `Electron` to `Code`. The test-electron that knows it needs Node 22. */
export function executableAt(guessed) {
  return fs.existsSync(guessed) ? guessed : path.join(path.dirname(guessed), 'Code');
}

export function hasDisplay({ platform, env } = process) {
  return platform !== 'linux' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
