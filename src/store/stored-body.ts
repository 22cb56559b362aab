import type { Bytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { type KeyRecords, marksOf } from './key-records.js';
import { Body, type Large } from './memory/body.js';

/** The body in a key's record. It is made for one lookup, and stays right for as long as the key holds its value. */
export class StoredBody extends Body {
  private epoch = 0;

  constructor(
    private readonly records: KeyRecords,
    private readonly key: Bytes,
    private position: number,
    private readonly kind: number,
  ) {
    super();
    this.reopen();
  }

  sync(): this {
    if (this.epoch !== this.records.epoch) this.findAgain();
    return this;
  }

  splice(offset: number, removed: number, added: number, countChange: number): number {
    this.records.spliceAt(this.position, offset, removed, added, marksOf(this) + countChange);
    this.reopen();
    return this.start + offset;
  }

  markOutgrown(): void {
    if (this.isOutgrown) return;
    this.isOutgrown = true;
    this.splice(this.length, 0, 0, 0);
  }

  unpack(large: Large): void {
    this.records.replaceAt(this.position, this.kind, 0, large);
    this.reopen();
  }

  override schedule(atMs: Int64 | undefined): void {
    this.records.fieldSchedule.set(this.key, atMs);
  }

  private reopen(): void {
    this.records.openBody(this.position, this);
    this.epoch = this.records.epoch;
  }

  private findAgain(): void {
    const { records } = this;
    this.position = records.table.find(this.key);
    if (this.position < 0 || records.kindAt(this.position) !== this.kind) {
      throw new Error('a value was used after its key had lost it');
    }
    this.rewind();
    this.reopen();
  }
}
