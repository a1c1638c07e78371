export async function time(work: () => unknown) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** A row for a figure that should be at most `goal` times another. */
export function ratioRow(name: string, ours: number, theirs: number, goal: number | undefined, unit = 'ms') {
  return {
    name,
    result: `${(ours / theirs).toFixed(2)}x (${ours.toFixed(1)} against ${theirs.toFixed(1)} ${unit})`,
    goal: goal && `at most ${goal}x`,
    met: ours / theirs <= goal,
  };
}
