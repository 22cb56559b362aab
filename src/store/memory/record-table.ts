import type { Bytes } from '../../support/bytes.js';
import type { Account } from './account.js';
import { Arena, blockBytesFor, type Ref } from './arena.js';
import { HashIndex, hashOf } from './hash-index.js';
import { IntList } from './int-list.js';
import { comparePacked, isPackedAt, moveBytes, packedBytes, readPacked, skipPacked, writePacked } from './packing.js';
import { NO_PAGE, type Page, type Pin } from './page.js';
import { type Positions, scanDown } from './positions.js';

const UNKNOWN = -2;
const MOST_WARMED_BYTES = 256;
const EMPTY_KEY_HASH = hashOf('');
/** A freed block pays for a look at this many records, and at one more for every four of its bytes. */
const FEWEST_TIDYING_STEPS = 16;

/** For each key that is being warmed: its hash, then its position, then its ref. */
const stages = new Int32Array(64);
/** Takes what is read only to warm the cache, or the compiler would drop the read. */
const sink = new Int32Array(1);

/**
 * Records by key and by position, outside the heap: the keyspace, and every large hash, set and sorted set. A record
 * is one block, with the packed key and then a payload that only the owner understands.
 *
 * One record at a time is open, and its payload starts at `at` in `page`.
 */
export class RecordTable implements Positions {
  page: Page = NO_PAGE;
  at = 0;
  private start = 0;
  private openPosition = -1;

  private readonly arena: Arena;
  private readonly refs: IntList;
  private readonly index: HashIndex;
  /** The records below this position may still lie in pages that are draining. */
  private untidyEnd = 0;

  /** Scripts and commands use one key several times in a row, so the last lookup is kept. */
  private lastKey: Bytes = '';
  private lastEnding = 0;
  private lastHash = EMPTY_KEY_HASH;
  private lastPosition = UNKNOWN;

  constructor(
    account: Account,
    /** For an owner that keeps refs. The old block still holds the record during the call. */
    private readonly onMoved?: (to: Ref) => void,
  ) {
    this.arena = new Arena(account);
    this.refs = new IntList(account);
    this.index = new HashIndex(account);
  }

  get size(): number {
    return this.refs.size;
  }

  /** The position of the key, or -1. */
  find(key: Bytes): number {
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

  open(position: number): void {
    if (position === this.openPosition) return;
    this.openRef(this.refs.get(position));
    this.openPosition = position;
  }

  openRef(ref: Ref): void {
    const page = this.arena.pageOf(ref);
    this.page = page;
    this.start = Arena.startOf(ref, page);
    this.at = skipPacked(page.bytes, this.start);
    this.openPosition = -1;
  }

  refAt(position: number): Ref {
    return this.refs.get(position);
  }

  /** Of the open record. */
  get key(): Bytes {
    return readPacked(this.page.bytes, this.start);
  }

  keyAt(position: number): Bytes {
    this.open(position);
    return this.key;
  }

  holdsAt(position: number, key: Bytes): boolean {
    this.open(position);
    return isPackedAt(this.page.bytes, this.start, key);
  }

  /** Negative if the key of the record sorts before this one. */
  compareKey(ref: Ref, key: Bytes): number {
    const page = this.arena.pageOf(ref);
    return comparePacked(page.bytes, Arena.startOf(ref, page), key);
  }

  scan(cursor: number, count: number, visit: (position: number) => void): number {
    return scanDown(this.size, cursor, count, visit);
  }

  /** Adds a key that is not there, and opens its record. Whatever stood at the position goes last. */
  insertAt(position: number, key: Bytes, payloadBytes: number): void {
    const { refs, index, size } = this;
    const ref = this.arena.allocate(blockBytesFor(packedBytes(key.length) + payloadBytes));
    const page = this.arena.pageOf(ref);
    writePacked(page.bytes, Arena.startOf(ref, page), key);
    if (position === size) refs.push(ref);
    else {
      index.move(hashOf(this.keyAt(position)), position, size);
      refs.push(refs.get(position));
      refs.set(position, ref);
    }
    const isLastKey = key === this.lastKey;
    index.add(isLastKey ? this.lastHash : hashOf(key), position);
    this.lastPosition = isLastKey ? position : UNKNOWN;
    this.openRef(ref);
    this.openPosition = position;
  }

  /** The last record takes the free position. */
  removeAt(position: number): void {
    const { refs, index } = this;
    const ref = refs.get(position);
    const last = this.size - 1;
    index.remove(position === this.lastPosition ? this.lastHash : hashOf(this.keyAt(position)), position);
    if (position !== last) {
      index.move(hashOf(this.keyAt(last)), last, position);
      refs.set(position, refs.get(last));
    }
    refs.pop();
    this.lastPosition = UNKNOWN;
    this.release(ref);
  }

  /**
   * In the open record's payload, which is `payloadBytes` long, replaces `removed` bytes at `offset` with room for
   * `added`. If the two are equal, the bytes stay. The record is still open afterwards, and may be written.
   */
  splice(payloadBytes: number, offset: number, removed: number, added: number): void {
    this.page.own();
    if (added === removed) return;
    const keyBytes = this.at - this.start;
    const tailBytes = payloadBytes - offset - removed;
    const blockBytes = blockBytesFor(keyBytes + offset + added + tailBytes);
    if (added < removed) moveBytes(this.page.bytes, this.at + offset + removed, this.at + offset + added, tailBytes);
    if (blockBytes !== this.page.blockBytes) {
      const position = this.openPosition;
      const keptBytes = keyBytes + offset + (tailBytes > 0 ? Math.min(added, removed) + tailBytes : 0);
      this.release(this.copyOpen(blockBytes, keptBytes));
      this.open(position);
    }
    if (added > removed) moveBytes(this.page.bytes, this.at + offset + removed, this.at + offset + added, tailBytes);
  }

  /** A table that reads by position as this one does now. It finds no key. */
  freezeInto(empty: RecordTable, pin: Pin): void {
    this.arena.freezeInto(empty.arena, pin);
    this.refs.copyInto(empty.refs);
  }

  /** Reads what a lookup of each key is about to, a stage at a time, so that the cache misses overlap. */
  warm(keys: readonly Bytes[]): void {
    const { index, refs } = this;
    const count = Math.min(keys.length, stages.length);
    for (let at = 0; at < count; at++) stages[at] = hashOf(keys[at]);
    for (let at = 0; at < count; at++) sink[0] = index.touch(stages[at]);
    let foundCount = 0;
    for (let at = 0; at < count; at++) {
      const position = index.guess(stages[at]);
      if (position >= 0) stages[foundCount++] = position;
    }
    for (let at = 0; at < foundCount; at++) stages[at] = refs.get(stages[at]);
    for (let at = 0; at < foundCount; at++) this.touch(stages[at]);
  }

  /** Reads the start of a record into the processor's cache. No branch waits for it. */
  touch(ref: Ref): void {
    const page = this.arena.pageOf(ref);
    const start = Arena.startOf(ref, page);
    const span = Math.min(page.blockBytes, MOST_WARMED_BYTES) - 1;
    sink[0] = page.bytes[start] ^ page.bytes[start + (span >> 1)] ^ page.bytes[start + span];
  }

  /** Gives the open record a new block, and gives its old one. */
  private copyOpen(blockBytes: number, keptBytes: number): Ref {
    const { arena, refs, page, start, openPosition } = this;
    const from = refs.get(openPosition);
    const to = arena.allocate(blockBytes);
    const target = arena.pageOf(to);
    page.copyTo(start, target, Arena.startOf(to, target), keptBytes);
    refs.set(openPosition, to);
    this.onMoved?.(to);
    return from;
  }

  /** Frees a block, and pays for it with a few steps towards emptying the sparse pages. */
  private release(ref: Ref): void {
    const { arena } = this;
    const { blockBytes } = arena.pageOf(ref);
    arena.free(ref);
    if (this.untidyEnd > 0) this.tidy(FEWEST_TIDYING_STEPS + (blockBytes >> 2));
    else if (arena.isSparse) {
      arena.drainSparsePages();
      this.untidyEnd = this.size;
    }
    this.openPosition = -1;
    this.page = NO_PAGE;
  }

  private tidy(steps: number): void {
    const { arena, refs } = this;
    const end = Math.min(this.untidyEnd, this.size);
    this.untidyEnd = Math.max(0, end - steps);
    for (let position = end - 1; position >= this.untidyEnd; position--) {
      const { isDraining, blockBytes } = arena.pageOf(refs.get(position));
      if (!isDraining) continue;
      this.openPosition = -1;
      this.open(position);
      arena.free(this.copyOpen(blockBytes, blockBytes));
    }
  }
}
