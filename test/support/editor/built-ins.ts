// VS Code's built-in extensions take about a quarter of a window's start-up, so a test can leave most of them out.
import fs from 'node:fs';
import path from 'node:path';
import { findInEditor } from '../../../scripts/lib/programs.mjs';

const THEMES = ['theme-defaults', 'theme-seti'];

/** Links the themes and the named extensions into `folder`, and returns the arguments that load only those. */
export function onlyBuiltIns(names: string[], launcher: string, folder: string) {
  const all = findInEditor(launcher, 'extensions');
  if (!all) return [];

  fs.mkdirSync(folder);
  for (const name of [...THEMES, ...names]) fs.symlinkSync(path.join(all, name), path.join(folder, name));
  return ['--builtin-extensions-dir', folder];
}
