// How long the judge takes over a command.
import fs from 'node:fs';
import path from 'node:path';
import manifest from '../package.json';
import { Workspace } from '../src/core/files/workspace';
import { Judge } from '../src/core/shell/judge/judge';
import { lacksShared, sharedPath } from '../test/support/shared';

export async function measure() {
  if (lacksShared('commands')) return [];
  const commands = fs.readFileSync(sharedPath('commands', 'nl2bash.txt'), 'utf8').trim().split('\n');

  const cwd = fs.realpathSync.native('.');
  const workspace = new Workspace(() => [{ name: 'project', path: cwd }]);
  const judge = new Judge(path.resolve('node_modules/@vscode/tree-sitter-wasm/wasm'), workspace);
  const blocked = manifest.contributes.configuration.properties['bread.shell.blocked'].default;
  const allowed = ['npm test', 'git status', 'git log', 'ls', 'cat', 'grep'];

  const time = async (batch: string[]) => {
    const start = performance.now();
    for (const command of batch) {
      const judgement = await judge.judge(command, { shell: 'bash', cwd });
      if (!judgement.refusal(blocked)) judgement.missingRules(allowed);
    }
    return (performance.now() - start) / batch.length;
  };
  // With nothing else pending, Node waits for V8 to optimise the grammar. An extension host is never that idle.
  const busy = setInterval(() => undefined, 1000);
  const first = await time(['npm test | cat']);
  const each = await time(commands);
  clearInterval(busy);

  return [
    {
      name: 'Judging the first command, which loads the grammar',
      result: `${first.toFixed(0)} ms`,
    },
    {
      name: `Judging a command (mean of ${commands.length} from nl2bash)`,
      result: `${each.toFixed(2)} ms`,
      goal: 'under 1 ms',
      met: each < 1,
    },
  ];
}
