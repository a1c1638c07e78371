// What Undo adds to a command that edits one file. BREAD_BENCH_FILES sets the size of the large repository.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { CommandAction } from '../src/core/agent/action';
import type { Editor } from '../src/core/files/editor';
import { listFiles } from '../src/core/files/ripgrep';
import { Workspace } from '../src/core/files/workspace';
import { Snapshots } from '../src/core/undo/snapshots';
import { ripgrep } from '../test/support/programs';
import { temporaryFolder } from '../test/support/temporary';
import { median, time } from './support/measure';

const SMALL = 1000;
const LARGE = Number(process.env.BREAD_BENCH_FILES ?? 100_000);
const GOAL_MILLISECONDS = 50;
/** One before the command and one after, and less than a third for all the rest. */
const GOAL_MANIFESTS = 3;

export async function measure() {
  const small = await timeRepository(SMALL, 9);
  const large = await timeRepository(LARGE, 3);

  return (['first', 'later'] as const).flatMap((which) => [
    {
      name: `Undo, ${which} command, ${SMALL} files`,
      result: `${small[which].toFixed(0)} ms`,
      goal: `under ${GOAL_MILLISECONDS} ms`,
      met: small[which] < GOAL_MILLISECONDS,
    },
    {
      name: `Undo, ${which} command, ${LARGE} files`,
      result: `${(large[which] / large.manifest).toFixed(1)} manifests (${large[which].toFixed(0)} ms)`,
      goal: `under ${GOAL_MANIFESTS} manifests`,
      met: large[which] / large.manifest < GOAL_MANIFESTS,
    },
  ]);
}

async function timeRepository(count: number, rounds: number) {
  const root = createRepository(count);
  const workspace = new Workspace(() => [{ name: 'project', path: root }]);
  const options = { workspace, editor: {} as Editor, ripgrep: await ripgrep(), followCommands: () => true };
  const folder = await workspace.resolve('.');
  const judgement = { verdict: 'allow' as const, programs: [], effects: [] };
  const action: CommandAction = { kind: 'command', command: '', folder, background: false, judgement };

  const command = (snapshots: Snapshots) =>
    snapshots.track(
      action,
      async () => fs.appendFileSync(path.join(root, 'package-0/module-0/0.ts'), '// more\n'),
      ({ changes, untracked }) => {
        if (changes.length !== 1 || untracked.length > 0)
          throw new Error(`The edit was missed. ${untracked}`);
      },
    );
  // The least that a manifest can cost: list the files, and ask for each one's size and time.
  const manifest = async () => {
    const names = await listFiles(options.ripgrep, { args: [], cwd: root });
    return names.map((name) => fs.lstatSync(path.join(root, name)).mtimeMs);
  };

  const times = { manifest: [], first: [], later: [] } as Record<'manifest' | 'first' | 'later', number[]>;
  for (let round = 0; round < rounds; round++) {
    const snapshots = new Snapshots(temporaryFolder(), options);
    times.manifest.push(await time(manifest));
    times.first.push(await time(() => command(snapshots)));
    times.later.push(await time(() => command(snapshots)));
  }
  return { manifest: median(times.manifest), first: median(times.first), later: median(times.later) };
}

function createRepository(count: number): string {
  const root = temporaryFolder();
  for (let index = 0; index < count; index++) {
    const folder = path.join(root, `package-${Math.floor(index / 1000)}`, `module-${Math.floor(index / 20)}`);
    fs.mkdirSync(folder, { recursive: true });
    // Contents repeat, which spares git the time to write an object for each file.
    fs.writeFileSync(path.join(folder, `${index}.ts`), `export const value = ${index % 100};\n`.repeat(100));
  }
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  execFileSync('git', ['add', '.'], { cwd: root });
  return root;
}
