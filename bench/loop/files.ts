// What the contestants read.
export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

export const fileText = (file: number) =>
  range(10)
    .map((line) => `export const value${line} = 'file-${file}-end';\n`)
    .join('');

/** Reads that a contestant takes as made already, so that the end of a long turn can be timed without its start. */
export const earlierSteps = (count: number) =>
  range(count).map((n) => ({ id: `earlier_${n}`, path: `earlier-${n}.ts`, text: fileText(-n - 1) }));
