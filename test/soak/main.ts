// npm run soak [-- --turns 1000 --seed 1]
import { parseArgs } from 'node:util';
import { main } from '../../scripts/lib/main.mjs';
import { fuzz, PARSERS } from './fuzz';
import { soak } from './soak';

const INPUTS_A_TURN = 20;

await main(async () => {
  const options = {
    turns: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
  } as const;
  const { turns, seed } = parseArgs({ options }).values;
  if (![turns, seed].every((value) => /^\d+$/.test(value)))
    throw new Error('--turns and --seed take whole numbers.');

  const inputs = Number(turns) * INPUTS_A_TURN;
  for (const parser of Object.keys(PARSERS)) {
    await fuzz(parser, inputs, Number(seed));
    console.log(`${parser}: no fault in ${inputs} inputs.`);
  }

  const { faults, ...counts } = await soak(Number(turns), Number(seed));
  console.log(counts);
  if (faults.length > 0) throw new Error(faults.join('\n'));
  console.log(`No fault in ${turns} turns, with seed ${seed}.`);
});
