import type { Int64 } from '../../../support/integers.js';
import type { Account } from '../../memory/account.js';
import { IntList } from '../../memory/int-list.js';
import { highWordOf, joinWords, lowWordOf } from '../../memory/packing.js';

const NO_SLOT = -1;

// An entry of the heap. Its words lie together, so that a step up or down misses the cache once.
const HIGH = 0;
const LOW = 1;
const POSITION = 2;
const WIDTH = 3;

/** The expiry times of a large hash's fields, in a binary heap that has the earliest on top. */
export class Deadlines {
  /** By position. It may end before the hash does. */
  private readonly slots: IntList;
  private readonly heap: IntList;

  constructor(private readonly account: Account) {
    this.slots = new IntList(account);
    this.heap = new IntList(account);
  }

  get earliest(): Int64 | undefined {
    return this.heap.size > 0 ? this.timeIn(0) : undefined;
  }

  get earliestPosition(): number {
    return this.heap.get(POSITION);
  }

  get(position: number): Int64 | undefined {
    const slot = position < this.slots.size ? this.slots.get(position) : NO_SLOT;
    return slot === NO_SLOT ? undefined : this.timeIn(slot);
  }

  set(position: number, atMs: Int64 | undefined): void {
    const old = this.get(position);
    if (old === atMs) return;
    if (atMs === undefined) this.clear(position);
    else {
      const slot = old === undefined ? this.addSlot(position) : this.slots.get(position);
      this.settle(slot, highWordOf(atMs), lowWordOf(atMs), position);
    }
    this.account.undo?.record(this, this.set, position, old);
  }

  /** Follows the removal of a field from a hash, whose last field takes the free position. */
  removeAt(position: number, last: number): void {
    this.set(position, undefined);
    if (last >= this.slots.size) return;
    if (this.slots.get(last) !== NO_SLOT) this.move(last, position);
    this.slots.pop();
  }

  freeze(account: Account): Deadlines {
    const copy = new Deadlines(account);
    this.slots.copyInto(copy.slots);
    this.heap.copyInto(copy.heap);
    return copy;
  }

  /** From a position that has a time to one that has none. */
  private move(from: number, to: number): void {
    const slot = this.slots.get(from);
    this.reach(to);
    this.slots.set(from, NO_SLOT);
    this.slots.set(to, slot);
    this.heap.set(slot * WIDTH + POSITION, to);
    this.account.undo?.record(this, this.move, to, from);
  }

  private reach(position: number): void {
    while (this.slots.size <= position) this.slots.push(NO_SLOT);
  }

  private addSlot(position: number): number {
    this.reach(position);
    for (let word = 0; word < WIDTH; word++) this.heap.push(0);
    return this.heap.size / WIDTH - 1;
  }

  private clear(position: number): void {
    const { heap, slots } = this;
    const last = heap.pop();
    const low = heap.pop();
    const high = heap.pop();
    if (last !== position) this.settle(slots.get(position), high, low, last);
    slots.set(position, NO_SLOT);
  }

  private timeIn(slot: number): Int64 {
    return joinWords(this.heap.get(slot * WIDTH + HIGH), this.heap.get(slot * WIDTH + LOW));
  }

  /** Puts an entry into the heap, up or down from a slot that is free for it. */
  private settle(freeSlot: number, high: number, low: number, position: number): void {
    const count = this.heap.size / WIDTH;
    const time = joinWords(high, low);
    let slot = freeSlot;
    for (; slot > 0 && this.timeIn((slot - 1) >> 1) > time; slot = (slot - 1) >> 1) this.copy((slot - 1) >> 1, slot);
    for (let child = 2 * slot + 1; child < count; slot = child, child = 2 * slot + 1) {
      if (child + 1 < count && this.timeIn(child + 1) < this.timeIn(child)) child++;
      if (this.timeIn(child) >= time) break;
      this.copy(child, slot);
    }
    this.put(slot, high, low, position);
  }

  private copy(from: number, to: number): void {
    const { heap } = this;
    const at = from * WIDTH;
    this.put(to, heap.get(at + HIGH), heap.get(at + LOW), heap.get(at + POSITION));
  }

  private put(slot: number, high: number, low: number, position: number): void {
    const { heap } = this;
    const at = slot * WIDTH;
    heap.set(at + HIGH, high);
    heap.set(at + LOW, low);
    heap.set(at + POSITION, position);
    this.slots.set(position, slot);
  }
}
