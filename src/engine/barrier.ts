import type { ErrorReply } from '../protocol/reply.js';
import { Signal } from '../support/signal.js';

/** Gets an error if the writes that it waited for did not reach the disk. */
export type BarrierCallback = (failure: ErrorReply | undefined) => void;

/**
 * Keeps replies back until every write before them is on disk. Commands go on running meanwhile.
 * Writes are counted by a mark that only grows.
 */
export class Barrier {
  /** The append-only file has been synced. Under a lax `appendfsync`, that comes after its writes were settled. */
  readonly synced = new Signal();
  private committedMark = 0;
  private settledMark = 0;
  private waiting: { readonly mark: number; readonly callback: BarrierCallback }[] = [];

  get isOpen(): boolean {
    return this.settledMark === this.committedMark;
  }

  /** Closes the barrier for a new write, and gives the mark to `settle` it with. */
  raise(): number {
    return ++this.committedMark;
  }

  /** Calls back, in the order of asking, once all writes so far are settled. The barrier must be closed. */
  wait(callback: BarrierCallback): void {
    this.waiting.push({ mark: this.committedMark, callback });
  }

  settle(mark: number, failure?: ErrorReply): void {
    this.settledMark = Math.max(this.settledMark, mark);
    const firstLater = this.waiting.findIndex((waiter) => waiter.mark > mark);
    for (const { callback } of this.waiting.splice(0, firstLater < 0 ? this.waiting.length : firstLater)) {
      callback(failure);
    }
  }
}
