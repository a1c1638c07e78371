// npm run bench [-- names]: runs the benchmarks in bench/, each in a process of its own.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { main } from './lib/main.mjs';
import { exitCodeOf } from './lib/processes.mjs';
import { root } from './lib/project.mjs';

await main(async () => {
  const files = fs.readdirSync(path.join(root, 'bench')).filter((name) => name.endsWith('.ts'));
  const all = files.map((name) => path.basename(name, '.ts'));
  const chosen = process.argv.slice(2);
  const unknown = chosen.find((name) => !all.includes(name));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${all.join(', ')}.`);

  console.log(
    `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${process.platform}, Node ${process.version}`,
  );
  for (const name of chosen.length > 0 ? chosen : all) {
    console.log(`\n== ${name} ==`);
    if ((await exitCodeOf(process.execPath, ['scripts/run.mjs', `bench/${name}.ts`])) !== 0)
      process.exitCode = 1;
  }
});
