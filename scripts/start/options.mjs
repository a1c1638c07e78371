import fs from 'node:fs';
import path from 'node:path';

const USAGE = 'Usage: npm start [-- [folder] [--no-model]]';

/** npm runs scripts in the project's root, and keeps the folder where it was called in INIT_CWD. */
export function parseOptions(args, env) {
  const words = args.filter((arg) => arg !== '--no-model');
  if (words.length > 1 || words[0]?.startsWith('-')) throw new Error(USAGE);

  const folder = path.resolve(env.INIT_CWD ?? '.', words[0] ?? '.');
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`There is no folder ${folder}.\n${USAGE}`);
  }

  // Without the `--`, which PowerShell drops, npm takes the flag for a setting of its own.
  const noModel = args.includes('--no-model') || ['', 'false'].includes(env.npm_config_model);
  return { folder, noModel };
}
