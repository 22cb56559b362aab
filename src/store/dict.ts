import type { Bytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { HashIndex, hashOf } from './hash-index.js';

const PAGE_BITS = 12;
const NO_PAGES: unknown[][] = [];
const UNKNOWN = -2;
const EMPTY_KEY_HASH = hashOf('');
const PAGE_MASK = (1 << PAGE_BITS) - 1;
/** Up to this size, comparing every key is quicker and smaller than an index. */
const LARGEST_UNINDEXED_SIZE = 12;

/** What each entry holds: 1 a key, 2 also a value, 4 also a small integer tag and a time. */
export type DictWidth = 1 | 2 | 4;

/**
 * A hash table whose entries sit at the positions 0 to size - 1, in pages, so that growing never copies much.
 *
 * A new entry goes last, and removal only ever moves entries down. So a walk from the last position to the
 * first meets every entry that stays throughout, which is all that SCAN needs, and a random pick takes O(1).
 */
export class Dict<Value = undefined> {
  size = 0;
  /** Apart from the others, since most Dicts have no more, and each step to an entry can miss the cache. */
  private firstPage: unknown[] = [];
  private laterPages: unknown[][] = NO_PAGES;
  private index: HashIndex | undefined = undefined;
  /** Scripts and commands use one key several times in a row, so the last lookup through the index is kept. */
  private lastKey: Bytes = '';
  private lastEnding = 0;
  private lastHash = EMPTY_KEY_HASH;
  private lastPosition = UNKNOWN;

  constructor(private readonly width: DictWidth = 2) {}

  /** The position of the key, or -1. */
  find(key: Bytes): number {
    if (this.index === undefined) return this.search(key);
    // Keys tend to share a prefix, so a look at the last byte spares most comparisons.
    const ending = key.length > 0 ? key.charCodeAt(key.length - 1) : 0;
    if (ending !== this.lastEnding || key !== this.lastKey) {
      this.lastKey = key;
      this.lastEnding = ending;
      this.lastHash = hashOf(key);
    } else if (this.lastPosition !== UNKNOWN) return this.lastPosition;
    this.lastPosition = this.index.find(this.lastHash, key, this);
    return this.lastPosition;
  }

  get(key: Bytes): Value | undefined {
    const position = this.find(key);
    return position < 0 ? undefined : this.valueAt(position);
  }

  keyAt(position: number): Bytes {
    return this.pageOf(position)[(position & PAGE_MASK) * this.width] as Bytes;
  }

  valueAt(position: number): Value {
    return this.pageOf(position)[(position & PAGE_MASK) * this.width + 1] as Value;
  }

  tagAt(position: number): number {
    return this.pageOf(position)[(position & PAGE_MASK) * this.width + 2] as number;
  }

  timeAt(position: number): Int64 | undefined {
    return this.pageOf(position)[(position & PAGE_MASK) * this.width + 3] as Int64 | undefined;
  }

  setTimeAt(position: number, time: Int64 | undefined): void {
    this.pageOf(position)[(position & PAGE_MASK) * this.width + 3] = time;
  }

  setValueAt(position: number, value: Value): void {
    this.pageOf(position)[(position & PAGE_MASK) * this.width + 1] = value;
  }

  setTagAt(position: number, tag: number): void {
    this.pageOf(position)[(position & PAGE_MASK) * this.width + 2] = tag;
  }

  /** Adds a key that is not there yet, and gives its position. */
  append(key: Bytes, value?: Value, tag = 0): number {
    const position = this.size++;
    this.lastPosition = UNKNOWN;
    if (position > 0 && (position & PAGE_MASK) === 0) this.addPage();
    const page = this.pageOf(position);
    page.push(key);
    if (this.width > 1) page.push(value);
    if (this.width > 2) page.push(tag, undefined);
    if (this.index !== undefined) this.index.add(this.hashOfRecent(key), position);
    else if (this.size > LARGEST_UNINDEXED_SIZE) this.buildIndex();
    return position;
  }

  /** Removes in O(1): the last entry takes the free position. */
  removeAt(position: number): void {
    const last = this.size - 1;
    this.index?.remove(this.hashOfRecent(this.keyAt(position)), position);
    if (position !== last) {
      this.index?.move(hashOf(this.keyAt(last)), last, position);
      this.copyEntry(last, position);
    }
    this.dropLast();
  }

  /** The exact inverse of `removeAt`. */
  restoreAt(position: number, key: Bytes, value?: Value, tag = 0): void {
    const last = this.append(key, value, tag);
    if (position === last) return;
    this.index?.move(hashOf(this.keyAt(position)), position, last);
    this.index?.move(hashOf(key), last, position);
    this.swapEntries(position, last);
  }

  /** Removes in O(size), keeping the others in order. */
  removeInOrderAt(position: number): void {
    this.index?.remove(this.hashOfRecent(this.keyAt(position)), position);
    this.index?.shift(position, -1);
    const { width } = this;
    this.pageOf(position).splice((position & PAGE_MASK) * width, width);
    for (let next = (position | PAGE_MASK) + 1; next < this.size; next += PAGE_MASK + 1) {
      this.pageOf(next - 1).push(...this.pageOf(next).splice(0, width));
    }
    this.shrink();
  }

  /** The exact inverse of `removeInOrderAt`. */
  restoreInOrderAt(position: number, key: Bytes, value?: Value): void {
    const last = this.append(key, value);
    this.index?.remove(hashOf(key), last);
    this.index?.shift(position, 1);
    this.index?.add(hashOf(key), position);
    for (let at = last; at > position; at--) this.swapEntries(at, at - 1);
  }

  /** Visits up to `count` positions of a SCAN and gives the next cursor. Cursor 0 both starts and ends a scan. */
  scan(cursor: number, count: number, visit: (position: number) => void): number {
    const end = cursor === 0 ? this.size : Math.min(cursor, this.size);
    const start = Math.max(0, end - count);
    for (let position = start; position < end; position++) visit(position);
    return start;
  }

  private search(key: Bytes): number {
    const page = this.firstPage;
    for (let position = 0; position < this.size; position++) if (page[position * this.width] === key) return position;
    return -1;
  }

  private addPage(): void {
    // A copy of the full page has none of the spare room that growing left in it.
    if (this.laterPages.length > 0) this.laterPages.push(this.laterPages.pop()!.slice(), []);
    else [this.firstPage, this.laterPages] = [this.firstPage.slice(), [[]]];
  }

  private pageOf(position: number): unknown[] {
    return position <= PAGE_MASK ? this.firstPage : this.laterPages[(position >>> PAGE_BITS) - 1];
  }

  private hashOfRecent(key: Bytes): number {
    return key === this.lastKey ? this.lastHash : hashOf(key);
  }

  private buildIndex(): void {
    this.index = new HashIndex();
    for (let position = 0; position < this.size; position++) this.index.add(hashOf(this.keyAt(position)), position);
  }

  private copyEntry(from: number, to: number): void {
    const { width } = this;
    const source = this.pageOf(from);
    const target = this.pageOf(to);
    for (let part = 0; part < width; part++) {
      target[(to & PAGE_MASK) * width + part] = source[(from & PAGE_MASK) * width + part];
    }
  }

  private swapEntries(first: number, second: number): void {
    const at = (second & PAGE_MASK) * this.width;
    const saved = this.pageOf(second).slice(at, at + this.width);
    this.copyEntry(first, second);
    this.pageOf(first).splice((first & PAGE_MASK) * this.width, this.width, ...saved);
  }

  private dropLast(): void {
    const page = this.pageOf(this.size - 1);
    for (let part = 0; part < this.width; part++) page.pop();
    this.shrink();
  }

  private shrink(): void {
    this.lastPosition = UNKNOWN;
    if (--this.size === 0) this.index = undefined;
    else if ((this.size & PAGE_MASK) === 0) this.laterPages.pop();
  }
}
