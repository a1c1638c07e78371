// Finds the programs that tests and `npm start` need, and fetches those that the machine lacks.
import fs from 'node:fs';
import path from 'node:path';
import { fetchProgram, findFetched } from './conda.mjs';
import { findOnPath, isProgram } from './processes.mjs';

const CODE_SERVER = 'code-server=4.114.0';

/** code-server's launcher. BREAD_CODE_SERVER chooses another, by version or by path. */
export async function codeServer() {
  const choice = process.env.BREAD_CODE_SERVER;
  if (choice && /^[\d.]+$/.test(choice)) return fetchProgram('code-server', `code-server=${choice}`);
  if (choice) return chosenProgram('BREAD_CODE_SERVER');
  if (process.platform === 'win32') throw new Error('code-server does not run on Windows. Use WSL.');
  return findOnPath(['code-server']) ?? fetchProgram('code-server', CODE_SERVER);
}

/** PowerShell 7. */
export async function powershell() {
  return findOnPath(['pwsh']) ?? fetchProgram('pwsh', 'powershell');
}

export async function ripgrep() {
  return findOnPath(['rg']) ?? editorsRipgrep() ?? fetchProgram('rg', 'ripgrep');
}

function editorsRipgrep() {
  const launcher = findOnPath(['code-server']) ?? findFetched('code-server', CODE_SERVER);
  return launcher && findInEditor(launcher, 'node_modules/@vscode/ripgrep/bin/rg');
}

/** A file or folder of the VS Code that this code-server holds, if it is installed in a way that we know. */
export function findInEditor(launcher, name) {
  const prefix = path.dirname(path.dirname(fs.realpathSync(launcher)));
  return ['.', 'share/code-server']
    .map((folder) => path.join(prefix, folder, 'lib/vscode', name))
    .find((file) => fs.existsSync(file));
}

export function chosenProgram(variable) {
  const file = path.resolve(process.env[variable]);
  if (!isProgram(file)) throw new Error(`${variable} names ${file}, which is not a program.`);
  return file;
}
