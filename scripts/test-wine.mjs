// npm run test:wine [-- paths]: the tests that Wine can answer, on Windows' own Node.
import fs from 'node:fs';
import path from 'node:path';
import { PARTS } from '../test/wine/vitest.config.mjs';
import { withLock } from './lib/lock.mjs';
import { main } from './lib/main.mjs';
import { cache } from './lib/project.mjs';
import { prepareWine, projectCopy, runInWine, WINE_CRASHED } from './lib/wine.mjs';
import { add, countRun, NONE, summary } from './test/counts.mjs';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/wine/vitest.config.mjs'];
const REPORTERS = ['--reporter=verbose', '--reporter=json', '--outputFile.json=report.json'];

/** Wine 8 itself crashes now and then, so each part runs alone, and again after a crash. A failed test does not. */
async function runPart(part, attempts = 3) {
  const file = path.join(projectCopy, 'report.json');
  fs.rmSync(file, { force: true });

  const code = await runInWine([...VITEST, ...REPORTERS, part]);
  if (code === WINE_CRASHED && attempts > 1) {
    console.warn(`Wine crashed, so ${part} is run again.`);
    return runPart(part, attempts - 1);
  }
  return countRun(code, fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : undefined);
}

await main(() =>
  withLock(path.join(cache, 'wine.lock'), async () => {
    await prepareWine();
    const rows = {};
    for (const part of process.argv.length > 2 ? process.argv.slice(2) : PARTS)
      rows[part] = await runPart(part);

    const total = Object.values(rows).reduce(add, NONE);
    console.table(rows);
    console.log(summary(total));
    process.exitCode = total.failed > 0 || total.passed === 0 ? 1 : 0;
  }),
);
