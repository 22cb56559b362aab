import { type Bytes, bytesFromArray, writeBytes } from '../../support/bytes.js';
import type { Account } from './account.js';
import { Body, type Large } from './body.js';
import { moveBytes, viewOf } from './packing.js';
import type { Pin } from './page.js';

/** What the objects around one buffer take on the heap. */
const CHUNK_OVERHEAD_BYTES = 384;
const SMALLEST_CAPACITY = 128;
/** A buffer doubles up to this size, and then grows by a quarter. */
const DOUBLING_BYTES = 1024 * 1024;
const NEVER_SHRUNK_BYTES = 32 * 1024;

/** A body in a buffer of its own: a piece of a large value, or a small value that is not stored anywhere. */
export class Chunk extends Body {
  private account: Account | undefined = undefined;
  private pin: Pin | undefined = undefined;

  /** Takes the buffer over. */
  static within(buffer: Buffer, start: number, length = 0): Chunk {
    const chunk = new Chunk();
    chunk.setBuffer(buffer, start);
    chunk.length = length;
    return chunk;
  }

  static around(large: Large): Chunk {
    const chunk = new Chunk();
    chunk.large = large;
    return chunk;
  }

  static copyOf(body: Body): Chunk {
    const buffer = Buffer.allocUnsafeSlow(body.length);
    body.bytes.copy(buffer, 0, body.start, body.start + body.length);
    return Chunk.within(buffer, 0).shapedLike(body);
  }

  sync(): this {
    return this;
  }

  splice(offset: number, removed: number, added: number, countChange: number): number {
    const from = this.start + offset;
    const undo = this.account?.undo;
    const old = undo && bytesFromArray(this.bytes, from, from + removed);
    if (this.pin !== undefined) this.unpin();
    if (added !== removed) this.shift(offset, removed, added);
    this.count += countChange;
    // Only now, since the allocation of a larger buffer may fail.
    undo?.record(this, this.restore, offset, added, old, -countChange);
    return this.start + offset;
  }

  markOutgrown(): void {
    this.isOutgrown = true;
  }

  unpack(large: Large): void {
    this.large = large;
  }

  /** Makes it part of a large value's memory, or of none. */
  moveTo(account: Account | undefined): void {
    this.charge(-1);
    this.account = account;
    this.charge(1);
  }

  /** Gives the spare room back, if there is more than this share of it. */
  trim(spareShare: number): void {
    if (this.length < this.bytes.length * (1 - spareShare)) this.reallocate(this.length, 0);
  }

  freeze(pin: Pin): Chunk {
    this.pin = pin;
    const copy = new Chunk();
    copy.bytes = this.bytes;
    copy.view = this.view;
    copy.start = this.start;
    return copy.shapedLike(this);
  }

  private shapedLike({ length, count, isOutgrown }: Body): this {
    this.length = length;
    this.count = count;
    this.isOutgrown = isOutgrown;
    return this;
  }

  private restore(offset: number, removed: number, old: Bytes, countChange: number): void {
    this.rewind();
    const at = this.splice(offset, removed, old.length, countChange);
    writeBytes(this.bytes, at, old);
  }

  /** Moves the shorter side, so that a change at either end moves nothing. */
  private shift(offset: number, removed: number, added: number): void {
    const growth = added - removed;
    const tailBytes = this.length - offset - removed;
    const movesHead = offset < tailBytes || (this.length === 0 && this.start > 0);
    const roomBytes = movesHead ? this.start : this.bytes.length - this.start - this.length;
    if (growth > roomBytes) this.makeRoom(growth, movesHead);
    const { bytes, start } = this;
    if (movesHead) {
      moveBytes(bytes, start, start - growth, offset);
      this.start -= growth;
    } else moveBytes(bytes, start + offset + removed, start + offset + added, tailBytes);
    this.length += growth;
    this.account?.addData(growth);
    if (bytes.length > NEVER_SHRUNK_BYTES) this.trim(3 / 4);
  }

  /** Puts all spare room on one side, in a larger buffer if it is too little. */
  private makeRoom(growth: number, isBefore: boolean): void {
    const { bytes, length } = this;
    const needed = length + growth;
    if (needed <= bytes.length) {
      const start = isBefore ? bytes.length - length : 0;
      moveBytes(bytes, this.start, start, length);
      this.start = start;
      return;
    }
    const spareBytes = length === 0 ? 0 : Math.min(length, Math.max(DOUBLING_BYTES, length >> 2));
    const capacity = Math.max(needed + spareBytes, SMALLEST_CAPACITY);
    this.reallocate(capacity, isBefore ? capacity - length : 0);
  }

  private reallocate(capacity: number, start: number): void {
    // Buffer's shared pool is quicker, but a piece of it that is kept would keep a whole slab alive.
    const buffer = this.account === undefined ? Buffer.allocUnsafe(capacity) : Buffer.allocUnsafeSlow(capacity);
    this.bytes.copy(buffer, start, this.start, this.start + this.length);
    this.account?.addBuffer(capacity - this.bytes.length);
    this.setBuffer(buffer, start);
    this.pin = undefined;
  }

  private unpin(): void {
    if (this.pin!.isHeld) this.reallocate(this.bytes.length, this.start);
    this.pin = undefined;
  }

  private setBuffer(buffer: Buffer, start: number): void {
    this.bytes = buffer;
    this.view = viewOf(buffer);
    this.start = start;
  }

  private charge(sign: number): void {
    this.account?.addData(sign * this.length);
    this.account?.addBuffer(sign * this.bytes.length);
    this.account?.addIndex(sign * CHUNK_OVERHEAD_BYTES);
  }
}
