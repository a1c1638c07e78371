import { setImmediate } from 'node:timers/promises';

/** Short enough that the editor's other extensions never notice. */
const SLICE_MILLISECONDS = 10;

// Shared, so that many short loops in a row also take a rest.
let sliceStart = 0;

/** Synchronous file calls are several times faster than queued ones. This makes them in slices. */
export async function forEachPaced<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  for (const item of items) {
    visit(item);
    if (performance.now() - sliceStart > SLICE_MILLISECONDS) {
      await setImmediate();
      sliceStart = performance.now();
    }
  }
}
