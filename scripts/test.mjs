// npm test [-- tiers or paths]: runs every tier, also after one has failed, and ends with the totals.
import { installDependencies } from './lib/dependencies.mjs';
import { main } from './lib/main.mjs';
import { add, NONE, summary } from './test/counts.mjs';
import { runTier } from './test/run-tier.mjs';
import { chooseTiers } from './test/tiers.mjs';

await main(async () => {
  const tiers = chooseTiers(process.argv.slice(2));
  await installDependencies();

  const rows = [];
  for (const tier of tiers) {
    console.log(`\n== ${tier.name} ==`);
    const started = performance.now();
    const counts = await runTier(tier);
    rows.push({ tier: tier.name, ...counts, seconds: Math.round((performance.now() - started) / 1000) });
  }

  const total = rows.reduce(add, NONE);
  console.table(Object.fromEntries(rows.map(({ tier, ...row }) => [tier, row])));
  console.log(summary(total));
  process.exitCode = total.failed > 0 || total.passed === 0 ? 1 : 0;
});
