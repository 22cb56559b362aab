import { type Bytes, bytesFromArray } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { type Content, KeyRecords, marksOf } from './key-records.js';
import { Account } from './memory/account.js';
import { Chunk } from './memory/chunk.js';
import { type Positions, scanDown } from './memory/positions.js';
import type { Store } from './store.js';
import { StoredBody } from './stored-body.js';
import type { HashValue } from './types/hash/hash.js';
import { EXPIRING_HASH, kindOf, kindOfContainer, openContainer, PLAIN_STRING } from './types/index.js';
import { LONGEST_PACKED_STRING, StringValue } from './types/string/string.js';
import type { Container, Value } from './value.js';

/** A lookup gives a longer string as a `StringValue`, so that a command which needs only a part copies no more. */
const LONGEST_PLAIN_STRING = 256;

/** For `Database.set`. */
export const KEEP_EXPIRY = 'keep';

/** A key as a snapshot sees it. The value is valid only during the call that it is passed to. */
export type KeySaver = (key: Bytes, value: Value, expiresAtMs: Int64 | undefined) => void;

export interface Listing<Held> extends Positions {
  valueAt(position: number): Held;
}

/** One numbered keyspace. Every method that takes a key goes through `locate`, which applies expiry. */
export class Database {
  readonly account = new Account();
  private readonly records = new KeyRecords(this.account);
  private readonly table = this.records.table;
  /** A key has been saved by the current snapshot, or is newer than it, when its parity equals this. */
  private parity = false;
  private saver: KeySaver | undefined = undefined;
  private lastFound = -1;

  constructor(
    private readonly store: Store,
    /** Changes with SWAPDB. */
    public index: number,
  ) {}

  /** All keys by position, expired ones included. */
  get keys(): Positions {
    return this.table;
  }

  /** The keys that have an expiry, with its time in Unix milliseconds. */
  get expiries(): Listing<Int64> {
    const { records, table } = this;
    const { expiring } = records;
    return {
      size: expiring.size,
      keyAt: (slot) => table.keyAt(expiring.get(slot)),
      valueAt: (slot) => records.expiryAt(expiring.get(slot))!,
      scan: (cursor, count, visit) => scanDown(expiring.size, cursor, count, visit),
    };
  }

  get expiryCount(): number {
    return this.records.expiring.size;
  }

  /** The hashes that hold a field with an expiry. */
  get fieldExpiryCount(): number {
    return this.records.fieldSchedule.size;
  }

  /** Unlike a lookup, it changes nothing. */
  hasFieldExpiry(key: Bytes): boolean {
    return this.records.fieldSchedule.has(key);
  }

  /** Up to `most` keys that hold a field whose time has passed, the earliest first. */
  keysWithExpiredFields(nowMs: number, most: number): Bytes[] {
    return this.records.fieldSchedule.due(nowMs, most);
  }

  /** The value of a position in `keys`. Change nothing that is reached this way. */
  valueAt(position: number, key: Bytes = this.table.keyAt(position)): Value {
    const { records } = this;
    const kind = records.kindAt(position);
    if (kind === PLAIN_STRING) return records.contentAt(position) as Bytes | number;
    return openContainer(kind, new StoredBody(records, key, position, kind));
  }

  /** Counts as a use of the key. */
  get(key: Bytes): Value | undefined {
    const position = this.locate(key);
    this.lastFound = position;
    if (position < 0) return undefined;
    this.noteUse(position);
    return this.valueAt(position, key);
  }

  /** Does not count as a use of the key. */
  peek(key: Bytes): Value | undefined {
    const position = this.locate(key);
    return position < 0 ? undefined : this.valueAt(position, key);
  }

  /** Creates the key or replaces its value. A container must not be stored elsewhere, and is this key's afterwards. */
  set(key: Bytes, value: Value, expiry?: Int64 | typeof KEEP_EXPIRY): void {
    const position = this.locate(key, true);
    if (typeof value === 'object') this.storeContainer(position, key, value, expiry);
    else if (typeof value === 'number' || value.length <= LONGEST_PLAIN_STRING) {
      this.write(position, key, PLAIN_STRING, 0, value, expiry);
    } else if (value.length <= LONGEST_PACKED_STRING) this.write(position, key, kindOf('string'), 0, value, expiry);
    else this.storeContainer(position, key, StringValue.from(value), expiry);
  }

  /** Replaces the value that `get` has just given by a counter's, with no second lookup. The expiry stays. */
  update(value: Bytes | number): void {
    this.records.replaceAt(this.lastFound, PLAIN_STRING, 0, value);
  }

  delete(key: Bytes): boolean {
    const position = this.locate(key, true);
    if (position >= 0) this.removeAt(position, key);
    return position >= 0;
  }

  /** Deletes a key that exists, and gives its value to be kept or stored elsewhere. A large one is not copied. */
  take(key: Bytes): Value {
    const value = this.peek(key)!;
    if (typeof value === 'object') {
      const { large } = value.body.sync();
      value.body = large === undefined ? Chunk.copyOf(value.body) : Chunk.around(large);
    }
    this.delete(key);
    return value;
  }

  expiresAtMs(key: Bytes): Int64 | undefined {
    const position = this.locate(key);
    return position < 0 ? undefined : this.records.expiryAt(position);
  }

  /** Does nothing if the key is absent. */
  setExpiry(key: Bytes, atMs: Int64): void {
    const position = this.locate(key);
    if (position >= 0) this.records.setExpiryAt(position, atMs);
  }

  /** Gives true if the key had an expiry. */
  persist(key: Bytes): boolean {
    const position = this.locate(key);
    if (position < 0 || this.records.expiryAt(position) === undefined) return false;
    this.records.setExpiryAt(position, undefined);
    return true;
  }

  /** Whether the key is held, expired or not. Unlike a lookup, it changes nothing. */
  holds(key: Bytes): boolean {
    return this.table.find(key) >= 0;
  }

  /** Whether a lookup at that time would find the key. It changes nothing, and needs no unit. */
  holdsAt(key: Bytes, nowMs: number): boolean {
    const position = this.table.find(key);
    return position >= 0 && (this.records.expiryAt(position) ?? nowMs) >= nowMs;
  }

  /** Whether the key is held although its time has passed. Unlike a lookup, it changes nothing. */
  isExpired(key: Bytes): boolean {
    const position = this.expiryCount > 0 ? this.table.find(key) : -1;
    return position >= 0 && this.isExpiredAt(position);
  }

  /** The memory of a key that is held: its record, and its value if that lies outside. */
  bytesOf(key: Bytes): number {
    const position = this.table.find(key);
    const value = this.valueAt(position, key);
    const large = typeof value === 'object' ? value.body.large : undefined;
    return this.table.page.blockBytes + (large?.account.heldBytes ?? 0);
  }

  /** The recency stamp of a key that is held; see `Recency`. */
  stampOf(key: Bytes): number {
    return this.records.stampAt(this.table.find(key));
  }

  setStamp(key: Bytes, stamp: number): void {
    const position = this.table.find(key);
    if (position >= 0) this.records.setStampAt(position, stamp);
  }

  /** Brings the records of these keys into the processor's cache. It changes nothing. */
  warm(keys: readonly Bytes[]): void {
    this.table.warm(keys);
  }

  /**
   * Starts a snapshot of this instant. Each present key goes to `saver` exactly once, as it is now: from
   * `saveAt`, or sooner if a command reaches it first. Call `saveAt` for every position, from the last one
   * down, before `endSnapshot`, even when the snapshot is given up.
   */
  beginSnapshot(saver: KeySaver): void {
    this.parity = !this.parity;
    this.saver = saver;
  }

  saveAt(position: number): void {
    const { records } = this;
    if (records.parityAt(position) === this.parity) return;
    records.flipParityAt(position);
    const key = this.table.keyAt(position);
    this.saver?.(key, this.valueAt(position, key), records.expiryAt(position));
  }

  endSnapshot(): void {
    this.saver = undefined;
  }

  private locate(key: Bytes, isOverwriting = false): number {
    const { store } = this;
    store.onAccess?.(this, key);
    const position = this.table.find(key);
    if (position < 0) return position;
    if (this.saver !== undefined) this.saveAt(position);
    if (!this.isExpiredAt(position)) return position;
    if (store.deletesExpired || isOverwriting) {
      this.removeAt(position, key);
      store.host.onExpired(this, key);
    }
    return -1;
  }

  private removeAt(position: number, key: Bytes): void {
    this.unschedule(position, key);
    this.records.removeAt(position);
  }

  private unschedule(position: number, key: Bytes): void {
    if (this.records.kindAt(position) === EXPIRING_HASH) this.records.fieldSchedule.set(key, undefined);
  }

  private isExpiredAt(position: number): boolean {
    const atMs = this.records.expiryAt(position);
    return atMs !== undefined && this.store.isPast(atMs);
  }

  private noteUse(position: number): void {
    const stamp = this.records.stampAt(position);
    const next = this.store.recency.afterUse(stamp);
    if (next !== stamp) this.records.setStampAt(position, next);
  }

  private storeContainer(found: number, key: Bytes, value: Container, expiry?: Int64 | typeof KEEP_EXPIRY): void {
    const { body } = value;
    const kind = kindOfContainer(value);
    const content = body.large ?? bytesFromArray(body.bytes, body.start, body.start + body.length);
    const position = this.write(found, key, kind, body.large ? 0 : marksOf(body), content, expiry);
    value.body = new StoredBody(this.records, key, position, kind);
    if (kind === EXPIRING_HASH) value.body.schedule((value as HashValue).earliestExpiry);
  }

  /** Gives the key's position. */
  private write(
    found: number,
    key: Bytes,
    kind: number,
    marks: number,
    content: Content,
    expiry?: Int64 | typeof KEEP_EXPIRY,
  ): number {
    const { records, store } = this;
    if (found >= 0) {
      this.unschedule(found, key);
      records.replaceAt(found, kind, marks, content);
      if (expiry !== KEEP_EXPIRY) records.setExpiryAt(found, expiry);
      this.noteUse(found);
      return found;
    }
    const position = records.add(key, kind, marks, content, expiry === KEEP_EXPIRY ? undefined : expiry, this.parity);
    records.setStampAt(position, store.recency.newStamp());
    store.host.onCreated(this, key);
    return position;
  }
}
