import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that components watch. A change renders those components and no others. */
export class Cell<T> {
  private readonly watchers = new Set<() => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (value === this.current) return;
    this.current = value;
    for (const watcher of this.watchers) watcher();
  }

  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, rerender] = useState({});
  useLayoutEffect(() => cell.watch(() => rerender({})), [cell]);
  return cell.value;
}
