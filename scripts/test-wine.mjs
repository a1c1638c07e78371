// npm run test:wine [-- paths]: the tests that Wine can answer, on Windows' own Node.
import fs from 'node:fs';
import path from 'node:path';
import { withLock } from './lib/lock.mjs';
import { main } from './lib/main.mjs';
import { cache } from './lib/project.mjs';
import { prepareWine, projectCopy, runInWine } from './lib/wine.mjs';
import { countRun, summary } from './test/counts.mjs';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/wine/vitest.config.mjs'];
const REPORT = 'report.json';

await main(() =>
  withLock(path.join(cache, 'wine.lock'), async () => {
    await prepareWine();
    const reporters = ['--reporter=verbose', '--reporter=json', `--outputFile.json=${REPORT}`];
    const code = await runInWine([...VITEST, ...reporters, ...process.argv.slice(2)]);

    const file = path.join(projectCopy, REPORT);
    const counts = countRun(
      code,
      fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : undefined,
    );
    console.log(summary(counts));
    process.exitCode = counts.failed > 0 || counts.passed === 0 ? 1 : 0;
  }),
);
