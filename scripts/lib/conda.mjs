import fs from 'node:fs';
import path from 'node:path';
import { withLock } from './lock.mjs';
import { findOnPath, run } from './processes.mjs';
import { cache } from './project.mjs';

const PROGRAM_FOLDERS = ['bin', 'Library/bin', 'Scripts'];

const prefixOf = (spec) => path.join(cache, 'programs', spec.replace('=', '-'));

/** Written last, so that a fetch that was cut short does not count. */
const markerOf = (spec) => path.join(prefixOf(spec), 'complete');

/** The path of `program` in a conda-forge package, such as `ripgrep` or `code-server=4.114.0`, if it was fetched. */
function findFetched(program, spec) {
  if (!fs.existsSync(markerOf(spec))) return undefined;
  const folders = PROGRAM_FOLDERS.map((folder) => path.join(prefixOf(spec), folder));
  return findOnPath([program], folders.join(path.delimiter));
}

/** The same, fetched into the cache folder first if need be. */
export async function fetchProgram(program, spec) {
  // Test files run side by side, and several may lack the same program.
  return withLock(`${prefixOf(spec)}.lock`, () => findFetched(program, spec) ?? install(program, spec));
}

async function install(program, spec) {
  const installer = findOnPath(['micromamba', 'mamba', 'conda']);
  if (!installer) {
    throw new Error(
      `${program} is not on PATH, and neither is micromamba, which would fetch ${spec} from conda-forge. ` +
        'Install either one (micromamba: https://mamba.readthedocs.io).',
    );
  }

  console.log(`Fetching ${spec} from conda-forge…`);
  fs.rmSync(prefixOf(spec), { recursive: true, force: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run(installer, ['create', '--yes', '--quiet', '--prefix', prefixOf(spec), ...channel, spec]);
  fs.writeFileSync(markerOf(spec), '');

  const found = findFetched(program, spec);
  if (!found) throw new Error(`conda-forge's ${spec} has no program named ${program}.`);
  return found;
}
