import path from 'node:path';
import { cache } from '../lib/project.mjs';

/** Without a network the first request fails at once. This bounds one that is silently dropped. */
const TIMEOUT_MS = 10_000;

/**
 * The desktop VS Code that @vscode/test-electron downloads, as `{ executable, cli }`, or `{ missing }` with the
 * reason why there is none. BREAD_VSCODE chooses its version.
 */
export async function downloadDesktop() {
  if (process.env.BREAD_CODE_SERVER) return { missing: 'BREAD_CODE_SERVER is set' };
  if (!hasDisplay()) return { missing: 'there is no display' };

  const electron = await import('@vscode/test-electron');
  try {
    const executable = await electron.downloadAndUnzipVSCode({
      version: process.env.BREAD_VSCODE ?? 'stable',
      cachePath: path.join(cache, 'programs'),
      timeout: TIMEOUT_MS,
    });
    return { executable, cli: electron.resolveCliPathFromVSCodeExecutablePath(executable) };
  } catch (error) {
    return { missing: `its download failed (${error.code ?? error.message})` };
  }
}

export function hasDisplay({ platform, env } = process) {
  return platform !== 'linux' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
