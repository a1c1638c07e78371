// Real changes to real packages. The agent gets one release and a description of what the next one changed, and
// is judged by the next release's own tests. No prompt or tool description was tuned on these.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findOnPath, run } from '../../scripts/lib/processes.mjs';
import { cache } from '../../scripts/lib/project.mjs';
import { writeFiles } from '../../test/support/editor/folders';
import { temporaryFolder } from '../../test/support/temporary';

export interface Task {
  name: string;
  package: string;
  before: string;
  after: string;
  message: string;
}

export const TASKS: Task[] = [
  {
    name: 'minimist: prototype pollution',
    package: 'minimist',
    before: '1.2.5',
    after: '1.2.6',
    message:
      'After parsing `--_.concat.constructor.prototype.y 123`, every function has a property y. Close this hole, and others of its kind.',
  },
  {
    name: 'shell-quote: an empty argument (Chinese)',
    package: 'shell-quote',
    before: '1.8.1',
    after: '1.8.2',
    message: '把参数列表拼成命令行时，空字符串参数会凭空消失。请修复，让它输出为一对单引号。',
  },
  {
    name: 'fastq: a handler that is skipped (Chinese)',
    package: 'fastq',
    before: '1.15.0',
    after: '1.16.0',
    message:
      '插到队首的任务出错时，队列的全局错误处理函数没有被调用；追加到队尾的任务则正常。请找出原因并修复。',
  },
  {
    name: 'qs: a frozen prototype',
    package: 'qs',
    before: '6.11.1',
    after: '6.11.2',
    message:
      'With Object.prototype frozen, parsing a query whose key is one of its properties throws a TypeError. Such a key should be ignored as usual.',
  },
  {
    name: 'qs: a new option',
    package: 'qs',
    before: '6.12.3',
    after: '6.13.0',
    message:
      'Add a parse option strictDepth, off by default. With it, input that is nested deeper than `depth` throws a RangeError. A depth of 0 never throws.',
  },
];

export const TEST_COMMAND = 'node node_modules/tape/bin/tape "test/*.js"';

/** All that the packages and their tests require. */
const LIBRARIES = [
  'tape@5.9.0',
  'es-value-fixtures@1.4.2',
  'for-each@0.3.3',
  'has-override-mistake@1.0.1',
  'has-property-descriptors@1.0.2',
  'has-symbols@1.0.3',
  'iconv-lite@0.5.2',
  'mock-property@1.0.3',
  'reusify@1.0.4',
  'side-channel@1.0.6',
];

const modules = path.join(cache, 'eval/node_modules');
const release = (task: Task, side: 'before' | 'after') => `${task.package}-${task[side]}`;

export async function fetchTasks() {
  const sides = TASKS.flatMap((task) =>
    (['before', 'after'] as const).map((side) => [release(task, side), `${task.package}@${task[side]}`]),
  );
  if (sides.every(([name]) => fs.existsSync(path.join(modules, name)))) return;

  const packages = [...LIBRARIES, ...sides.map(([name, spec]) => `${name}@npm:${spec}`)];
  await run(findOnPath(['npm']), [
    'install',
    '--silent',
    '--ignore-scripts',
    '--prefix',
    path.dirname(modules),
    ...packages,
  ]);
}

/** A new repository that holds a release, with its tests ready to run. */
export function checkOut(task: Task, side: 'before' | 'after' = 'before'): string {
  const root = path.join(temporaryFolder(), task.package);
  fs.cpSync(path.join(modules, release(task, side)), root, { recursive: true });
  for (const name of ['node_modules', 'dist'])
    fs.rmSync(path.join(root, name), { recursive: true, force: true });
  // The releases lie beside the libraries, and the later one is the answer.
  const isAnswer = (file: string) => /^[\w-]+-\d+\.\d+\.\d+$/.test(path.relative(modules, file));
  fs.cpSync(modules, path.join(root, 'node_modules'), {
    recursive: true,
    filter: (file) => !isAnswer(file) && !file.endsWith(`${path.sep}${task.package}`),
  });
  // tape itself needs minimist, and gets the earlier release.
  fs.cpSync(path.join(modules, release(task, 'before')), path.join(root, 'node_modules', task.package), {
    recursive: true,
  });
  writeFiles(root, { '.gitignore': 'node_modules\n', 'AGENTS.md': `Run the tests with: ${TEST_COMMAND}\n` });

  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Eval', '-c', 'user.email=eval@example.com', ...args], {
      cwd: root,
      stdio: 'pipe',
    });
  git('init');
  git('add', '.');
  git('commit', '--message', task[side]);
  return root;
}

/** Replaces the tests, which the agent may have changed, with those of the next release. */
export function bringTests(task: Task, root: string) {
  fs.rmSync(path.join(root, 'test'), { recursive: true, force: true });
  fs.cpSync(path.join(modules, release(task, 'after'), 'test'), path.join(root, 'test'), { recursive: true });
}
