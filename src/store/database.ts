import type { Bytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { Dict } from './dict.js';
import type { Store } from './store.js';
import type { UndoLog } from './undo-log.js';
import { type Home, sizeOfBytes, sizeOfValue, type Value } from './value.js';

// A key's tag: one flag, then its recency stamp.
const SNAPSHOT_PARITY = 1;
const STAMP_SHIFT = 1;

const KEY_OVERHEAD_BYTES = 32;
const EXPIRY_BYTES = 48;

/** A key as a snapshot sees it. The value is valid only during the call that it is passed to. */
export type KeySaver = (key: Bytes, value: Value, expiresAtMs: Int64 | undefined) => void;

type Positions<Held> = Pick<Dict<Held>, 'size' | 'keyAt' | 'valueAt' | 'scan'>;

/** One numbered keyspace. Every method that takes a key goes through `locate`, which applies expiry. */
export class Database implements Home {
  /** Estimated memory. */
  bytes = 0;
  private readonly dict = new Dict<Value>(4);
  /** The keys that have an expiry. Its time is in `dict`, so that a lookup touches nothing else. */
  private readonly expiring = new Dict(1);
  /** A key has been saved by the current snapshot, or is newer than it, when its parity equals this. */
  private parity = 0;
  private saver: KeySaver | undefined = undefined;
  private lastFound = -1;

  constructor(
    private readonly store: Store,
    /** Changes with SWAPDB. */
    public index: number,
  ) {}

  get undo(): UndoLog | undefined {
    return this.store.undo;
  }

  /** All keys by position, expired ones included. Change nothing that is reached this way. */
  get keys(): Positions<Value> {
    return this.dict;
  }

  /** The keys that have an expiry, with its time in Unix milliseconds. */
  get expiries(): Positions<Int64> {
    const { dict, expiring } = this;
    return {
      get size() {
        return expiring.size;
      },
      keyAt: (slot) => expiring.keyAt(slot),
      valueAt: (slot) => dict.timeAt(dict.find(expiring.keyAt(slot)))!,
      scan: (cursor, count, visit) => expiring.scan(cursor, count, visit),
    };
  }

  grow(byteCount: number): void {
    this.bytes += byteCount;
    this.store.usedBytes += byteCount;
  }

  /** Counts as a use of the key. */
  get(key: Bytes): Value | undefined {
    const position = this.locate(key);
    this.lastFound = position;
    if (position < 0) return undefined;
    this.dict.setTagAt(position, this.tagAfterUse(this.dict.tagAt(position)));
    return this.dict.valueAt(position);
  }

  /** Does not count as a use of the key. */
  peek(key: Bytes): Value | undefined {
    const position = this.locate(key);
    return position < 0 ? undefined : this.dict.valueAt(position);
  }

  /** Creates the key or replaces its value. */
  set(key: Bytes, value: Value, keepsExpiry = false): void {
    const position = this.locate(key, true);
    if (position < 0) {
      this.insertAt(this.dict.size, key, value, (this.store.recency.newStamp() << STAMP_SHIFT) | this.parity);
      this.store.host.onCreated(this, key);
      return;
    }
    if (!keepsExpiry) this.clearExpiryAt(position);
    this.replaceAt(position, value, this.tagAfterUse(this.dict.tagAt(position)));
  }

  /** Replaces the value that `get` has just given, with no second lookup. The expiry stays. */
  update(value: Value): void {
    this.replaceAt(this.lastFound, value, this.dict.tagAt(this.lastFound));
  }

  delete(key: Bytes): boolean {
    const position = this.locate(key, true);
    if (position >= 0) this.removeAt(position);
    return position >= 0;
  }

  expiresAtMs(key: Bytes): Int64 | undefined {
    const position = this.locate(key);
    return position < 0 ? undefined : this.dict.timeAt(position);
  }

  /** Does nothing if the key is absent. */
  setExpiry(key: Bytes, atMs: Int64): void {
    const position = this.locate(key);
    if (position < 0) return;
    const old = this.dict.timeAt(position);
    if (old === undefined) this.insertDeadline(this.expiring.size, position, atMs);
    else {
      this.undo?.record(this.dict, this.dict.setTimeAt, position, old);
      this.dict.setTimeAt(position, atMs);
    }
  }

  /** Gives true if the key had an expiry. */
  persist(key: Bytes): boolean {
    const position = this.locate(key);
    return position >= 0 && this.clearExpiryAt(position);
  }

  /** Whether the key is held, expired or not. Unlike a lookup, it changes nothing. */
  holds(key: Bytes): boolean {
    return this.dict.find(key) >= 0;
  }

  /** Whether the key is held although its time has passed. Unlike a lookup, it changes nothing. */
  isExpired(key: Bytes): boolean {
    const position = this.expiring.size > 0 ? this.dict.find(key) : -1;
    return position >= 0 && this.isExpiredAt(position);
  }

  /** The recency stamp of a key that is held; see `Recency`. */
  stampOf(key: Bytes): number {
    return this.dict.tagAt(this.dict.find(key)) >>> STAMP_SHIFT;
  }

  setStamp(key: Bytes, stamp: number): void {
    const position = this.dict.find(key);
    if (position >= 0)
      this.dict.setTagAt(position, (stamp << STAMP_SHIFT) | (this.dict.tagAt(position) & SNAPSHOT_PARITY));
  }

  /**
   * Starts a snapshot of this instant. Each present key goes to `saver` exactly once, as it is now: from
   * `saveAt`, or sooner if a command reaches it first. Call `saveAt` for every position, from the last one
   * down, before `endSnapshot`, even when the snapshot is given up.
   */
  beginSnapshot(saver: KeySaver): void {
    this.parity ^= SNAPSHOT_PARITY;
    this.saver = saver;
  }

  saveAt(position: number): void {
    const tag = this.dict.tagAt(position);
    if ((tag & SNAPSHOT_PARITY) === this.parity) return;
    this.dict.setTagAt(position, tag ^ SNAPSHOT_PARITY);
    this.saver?.(this.dict.keyAt(position), this.dict.valueAt(position), this.dict.timeAt(position));
  }

  endSnapshot(): void {
    this.saver = undefined;
  }

  private locate(key: Bytes, isOverwriting = false): number {
    const { store } = this;
    store.onAccess?.(this, key);
    const position = this.dict.find(key);
    if (position < 0) return position;
    if (this.saver !== undefined) this.saveAt(position);
    if (!this.isExpiredAt(position)) return position;
    if (store.deletesExpired || isOverwriting) {
      this.removeAt(position);
      store.host.onExpired(this, key);
    }
    return -1;
  }

  private tagAfterUse(tag: number): number {
    return (this.store.recency.afterUse(tag >>> STAMP_SHIFT) << STAMP_SHIFT) | (tag & SNAPSHOT_PARITY);
  }

  private isExpiredAt(position: number): boolean {
    const atMs = this.dict.timeAt(position);
    return atMs !== undefined && this.store.isPast(atMs);
  }

  private insertAt(position: number, key: Bytes, value: Value, tag: number): void {
    this.dict.restoreAt(position, key, value, tag);
    if (typeof value === 'object') value.home = this;
    this.grow(KEY_OVERHEAD_BYTES + sizeOfBytes(key) + sizeOfValue(value));
    this.undo?.record(this, this.removeAt, position);
  }

  private replaceAt(position: number, value: Value, tag: number): void {
    const old = this.dict.valueAt(position);
    this.undo?.record(this, this.replaceAt, position, old, this.dict.tagAt(position));
    this.dict.setValueAt(position, value);
    this.dict.setTagAt(position, tag);
    if (typeof value === 'object') value.home = this;
    this.grow(sizeOfValue(value) - sizeOfValue(old));
  }

  private removeAt(position: number): void {
    this.clearExpiryAt(position);
    const key = this.dict.keyAt(position);
    const value = this.dict.valueAt(position);
    this.undo?.record(this, this.reinsertAt, position, [key, value, this.dict.tagAt(position)]);
    this.dict.removeAt(position);
    this.grow(-KEY_OVERHEAD_BYTES - sizeOfBytes(key) - sizeOfValue(value));
  }

  private reinsertAt(position: number, [key, value, tag]: [Bytes, Value, number]): void {
    this.insertAt(position, key, value, tag);
  }

  private insertDeadline(slot: number, position: number, atMs: Int64): void {
    this.expiring.restoreAt(slot, this.dict.keyAt(position));
    this.dict.setTimeAt(position, atMs);
    this.grow(EXPIRY_BYTES);
    this.undo?.record(this, this.clearExpiryAt, position);
  }

  private clearExpiryAt(position: number): boolean {
    const atMs = this.dict.timeAt(position);
    if (atMs === undefined) return false;
    const slot = this.expiring.find(this.dict.keyAt(position));
    this.undo?.record(this, this.insertDeadline, slot, position, atMs);
    this.expiring.removeAt(slot);
    this.dict.setTimeAt(position, undefined);
    this.grow(-EXPIRY_BYTES);
    return true;
  }
}
