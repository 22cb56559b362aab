import type { Int64 } from '../../../support/integers.js';
import type { Account } from '../../memory/account.js';
import { IntList } from '../../memory/int-list.js';
import { highWordOf, joinWords, lowWordOf } from '../../memory/packing.js';

/** As a high word. No time is negative. */
const NONE = -1;

/** The expiry times of a large hash's fields by position, and a binary heap that has the earliest on top. */
export class Deadlines {
  // By position. They end at the last field that has a time.
  private readonly highWords: IntList;
  private readonly lowWords: IntList;
  private readonly slots: IntList;
  private readonly heap: IntList;
  /** Kept apart from the heap, which a frozen copy lacks. */
  earliest: Int64 | undefined = undefined;

  constructor(private readonly account: Account) {
    this.highWords = new IntList(account);
    this.lowWords = new IntList(account);
    this.slots = new IntList(account);
    this.heap = new IntList(account);
  }

  get earliestPosition(): number {
    return this.heap.get(0);
  }

  get(position: number): Int64 | undefined {
    const high = position < this.highWords.size ? this.highWords.get(position) : NONE;
    return high === NONE ? undefined : joinWords(high, this.lowWords.get(position));
  }

  set(position: number, atMs: Int64 | undefined): void {
    const old = this.get(position);
    if (old === atMs) return;
    if (atMs === undefined) this.clear(position);
    else {
      if (old === undefined) this.enlist(position);
      this.highWords.set(position, highWordOf(atMs));
      this.lowWords.set(position, lowWordOf(atMs));
      this.settle(position, this.slots.get(position));
    }
    this.earliest = this.heap.size > 0 ? this.get(this.earliestPosition) : undefined;
    this.account.undo?.record(this, this.set, position, old);
  }

  /** A copy that only `get` and `earliest` work on. */
  freeze(account: Account): Deadlines {
    const copy = new Deadlines(account);
    this.highWords.copyInto(copy.highWords);
    this.lowWords.copyInto(copy.lowWords);
    copy.earliest = this.earliest;
    return copy;
  }

  private enlist(position: number): void {
    const { highWords, lowWords, slots, heap } = this;
    while (highWords.size <= position) {
      highWords.push(NONE);
      lowWords.push(0);
      slots.push(0);
    }
    slots.set(position, heap.size);
    heap.push(position);
  }

  private clear(position: number): void {
    const last = this.heap.pop();
    if (last !== position) this.settle(last, this.slots.get(position));
    this.highWords.set(position, NONE);
  }

  /** Lets go of what lies past the end of the hash, where no position has a time. */
  trim(size: number): void {
    while (this.highWords.size > size) {
      this.highWords.pop();
      this.lowWords.pop();
      this.slots.pop();
    }
  }

  /** Rounded beyond 2^53, where the order no longer matters. */
  private timeOf(position: number): number {
    return this.highWords.get(position) * 2 ** 32 + (this.lowWords.get(position) >>> 0);
  }

  /** Puts a position into the heap, up or down from a slot that is free for it. */
  private settle(position: number, freeSlot: number): void {
    const { heap } = this;
    const time = this.timeOf(position);
    let slot = freeSlot;
    for (; slot > 0 && this.timeOf(heap.get((slot - 1) >> 1)) > time; slot = (slot - 1) >> 1) {
      this.place(heap.get((slot - 1) >> 1), slot);
    }
    for (let child = 2 * slot + 1; child < heap.size; slot = child, child = 2 * slot + 1) {
      if (child + 1 < heap.size && this.timeOf(heap.get(child + 1)) < this.timeOf(heap.get(child))) child++;
      if (this.timeOf(heap.get(child)) >= time) break;
      this.place(heap.get(child), slot);
    }
    this.place(position, slot);
  }

  private place(position: number, slot: number): void {
    this.heap.set(slot, position);
    this.slots.set(position, slot);
  }
}
