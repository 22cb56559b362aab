import type { Bytes } from '../../../support/bytes.js';

const PAGE_BITS = 12;
const PAGE_SLOTS = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SLOTS - 1;
const SMALLEST_CAPACITY = 4;

const emptyPage = (slots: number): Bytes[] => new Array<Bytes>(slots).fill('');

/**
 * A double-ended queue with O(1) access by index. Its slots form a ring that is cut into pages,
 * so resizing a large one moves pages and never their elements.
 */
export class Ring {
  size = 0;
  private head = 0;
  private mask = SMALLEST_CAPACITY - 1;
  /** A page is made when an end first reaches it. */
  private pages: Bytes[][] = [['', '', '', '']];

  at(index: number): Bytes {
    const slot = (this.head + index) & this.mask;
    return this.pages[slot >>> PAGE_BITS][slot & PAGE_MASK];
  }

  setAt(index: number, element: Bytes): void {
    const slot = (this.head + index) & this.mask;
    this.pages[slot >>> PAGE_BITS][slot & PAGE_MASK] = element;
  }

  push(element: Bytes, atHead: boolean): void {
    if (this.size > this.mask) this.resize(this.size * 2);
    if (atHead) this.head = (this.head - 1) & this.mask;
    const slot = atHead ? this.head : (this.head + this.size) & this.mask;
    this.pages[slot >>> PAGE_BITS] ??= emptyPage(PAGE_SLOTS);
    this.pages[slot >>> PAGE_BITS][slot & PAGE_MASK] = element;
    this.size++;
  }

  /** The ring must not be empty. */
  pop(atHead: boolean): Bytes {
    const index = atHead ? 0 : this.size - 1;
    const element = this.at(index);
    this.setAt(index, '');
    if (atHead) this.head = (this.head + 1) & this.mask;
    if (--this.size * 8 < this.mask && this.mask > 8 * SMALLEST_CAPACITY) this.resize((this.mask + 1) >>> 1);
    return element;
  }

  /** The elements from `start` up to, but not including, `end`. */
  slice(start: number, end: number): Bytes[] {
    const slot = (this.head + start) & this.mask;
    const page = this.pages[slot >>> PAGE_BITS];
    const offset = slot & PAGE_MASK;
    if (start < end && offset + end - start <= page.length) return page.slice(offset, offset + end - start);
    const elements: Bytes[] = [];
    for (let index = start; index < end; index++) elements.push(this.at(index));
    return elements;
  }

  private resize(capacity: number): void {
    if (capacity > PAGE_SLOTS) this.regroupPages(capacity >>> PAGE_BITS);
    else {
      const page = emptyPage(capacity);
      for (let index = 0; index < this.size; index++) page[index] = this.at(index);
      this.pages = [page];
      this.head = 0;
    }
    this.mask = capacity - 1;
  }

  private regroupPages(pageCount: number): void {
    const old = this.pages;
    const offset = this.head & PAGE_MASK;
    const usedCount = Math.ceil((offset + this.size) / PAGE_SLOTS);
    const pages = new Array<Bytes[]>(pageCount);
    for (let at = 0; at < usedCount; at++) pages[at] = old[((this.head >>> PAGE_BITS) + at) % old.length];
    // In a full ring, the tail has wrapped around into the page of the head.
    if (usedCount > old.length) {
      pages[usedCount - 1] = pages[0].slice().fill('', offset);
      pages[0].fill('', 0, offset);
    }
    this.pages = pages;
    this.head = offset;
  }
}
