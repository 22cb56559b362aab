import type { Account } from './account.js';

const PAGE_BITS = 14;
const PAGE_SLOTS = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SLOTS - 1;
const FEWEST_SLOTS = 16;
const NO_SLOTS = new Int32Array(0);

/** A growing list of 32-bit integers, in pages, so that growing never copies much. */
export class IntList {
  size = 0;
  private capacity = 0;
  /** Only the first page is ever shorter than the others. */
  private pages: Int32Array[] = [NO_SLOTS];

  constructor(private readonly account: Account) {}

  get(index: number): number {
    return this.pages[index >> PAGE_BITS][index & PAGE_MASK];
  }

  set(index: number, value: number): void {
    this.pages[index >> PAGE_BITS][index & PAGE_MASK] = value;
  }

  push(value: number): void {
    const { capacity } = this;
    if (this.size === capacity) this.resize(capacity + Math.min(Math.max(capacity, FEWEST_SLOTS), PAGE_SLOTS));
    this.set(this.size++, value);
  }

  pop(): number {
    const value = this.get(--this.size);
    const smaller = this.capacity - Math.min(this.capacity >> 1, PAGE_SLOTS);
    if (smaller >= FEWEST_SLOTS && this.size <= smaller - Math.min(smaller, PAGE_SLOTS) / 2) this.resize(smaller);
    return value;
  }

  copyInto(empty: IntList): void {
    empty.pages = this.pages.map((page) => page.slice());
    empty.size = this.size;
    empty.capacity = this.capacity;
  }

  private resize(capacity: number): void {
    if (capacity > PAGE_SLOTS && capacity > this.capacity) this.pages.push(new Int32Array(PAGE_SLOTS));
    else if (this.pages.length > 1) this.pages.pop();
    else {
      const page = new Int32Array(capacity);
      page.set(this.pages[0].subarray(0, this.size));
      this.pages[0] = page;
    }
    this.account.addIndex((capacity - this.capacity) * Int32Array.BYTES_PER_ELEMENT);
    this.capacity = capacity;
  }
}
