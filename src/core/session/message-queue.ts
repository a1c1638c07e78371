import type { Draft } from '../../protocol';
import { newId } from '../conversation/entries';
import { UNSENT, type TurnResult } from './turn-result';

export interface Queued {
  id: string;
  draft: Draft;
  settle(result: TurnResult | Promise<TurnResult>): void;
}

/** Messages typed during a turn. Each sender learns how its message fared. */
export class MessageQueue {
  private items: Queued[] = [];

  constructor(private readonly onChange: () => void) {}

  get waiting(): readonly Queued[] {
    return this.items;
  }

  add(draft: Draft): Promise<TurnResult> {
    return new Promise((settle) => {
      this.items.push({ id: newId(), draft, settle });
      this.onChange();
    });
  }

  take(id = this.items[0]?.id): Queued | undefined {
    const item = this.items.find((each) => each.id === id);
    this.items = this.items.filter((each) => each !== item);
    if (item) this.onChange();
    return item;
  }

  takeBack(id: string): void {
    this.take(id)?.settle(UNSENT);
  }

  takeAllBack(): void {
    for (const { id } of this.items) this.takeBack(id);
  }
}
