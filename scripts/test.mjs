// npm test [-- tiers or paths]: runs every tier, also after one has failed, and ends with the totals.
import { installDependencies } from './lib/dependencies.mjs';
import { main } from './lib/main.mjs';
import { add, NONE, summary } from './test/counts.mjs';
import { prepareSuites, runTier } from './test/run-tier.mjs';
import { CHECKS, chooseTiers } from './test/tiers.mjs';

await main(async () => {
  const tiers = chooseTiers(process.argv.slice(2));
  await installDependencies();

  const timed = async (tier) => {
    const started = performance.now();
    const counts = await runTier(tier);
    return { tier: tier.name, ...counts, seconds: Math.round((performance.now() - started) / 1000) };
  };

  // The checks print only what is wrong, so they run side by side, while the suites' programs are fetched.
  const [checks, suites] = [true, false].map((wanted) =>
    tiers.filter(({ name }) => name in CHECKS === wanted),
  );
  if (checks.length > 0) console.log(`\n== ${checks.map(({ name }) => name).join(', ')} ==`);
  const [rows] = await Promise.all([Promise.all(checks.map(timed)), prepareSuites(suites)]);

  for (const suite of suites) {
    console.log(`\n== ${suite.name} ==`);
    rows.push(await timed(suite));
  }

  const total = rows.reduce(add, NONE);
  console.table(Object.fromEntries(rows.map(({ tier, ...row }) => [tier, row])));
  console.log(summary(total));
  process.exitCode = total.failed > 0 || total.passed === 0 ? 1 : 0;
});
