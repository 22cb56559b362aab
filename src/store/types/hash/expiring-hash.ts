import type { Bytes } from '../../../support/bytes.js';
import { bytesFromArray, writeBytes } from '../../../support/bytes.js';
import type { Int64 } from '../../../support/integers.js';
import { Chunk } from '../../memory/chunk.js';
import {
  headerBytes,
  packedBytes,
  packedLengthAt,
  readInt64,
  writeInt64,
  writePacked,
  writePackedLength,
} from '../../memory/packing.js';
import { hasRoom, LONGEST_COMPACT_STRING, PACKED_TRAILER, removeEntries, seekEntry } from '../entries.js';
import type { NameTable } from '../name-table.js';
import { Deadlines } from './deadlines.js';
import { HashValue, MOST_COMPACT_FIELDS } from './hash.js';

const TIME_BYTES = 8;
const NO_TIME = -1;

/**
 * A hash whose fields may expire, at Unix times that are not negative. It holds a field until that is deleted,
 * whatever the time. Packed, each value starts with its time, and the fields are in Redis's order: the earliest
 * first, and those with no time last. So a change of time moves a field.
 */
export class ExpiringHash extends HashValue {
  /** To be stored in place of the hash. A large one is not copied. */
  static from(hash: HashValue): ExpiringHash {
    const { large, isOutgrown } = hash.body.sync();
    if (large !== undefined) return new ExpiringHash(Chunk.around(large));
    const copy = new ExpiringHash();
    if (isOutgrown) copy.body.markOutgrown();
    for (let at = 0; at < hash.size; at++) copy.add(hash.keyAt(at), hash.valueAt(at));
    return copy;
  }

  override get encoding(): string {
    return this.isCompact ? 'listpackex' : 'hashtable';
  }

  override get earliestExpiry(): Int64 | undefined {
    const { table } = this;
    if (table !== undefined) return table.deadlines?.earliest;
    return this.body.count > 0 ? this.expiryAt(0) : undefined;
  }

  /** Of the field with `earliestExpiry`. */
  get earliestPosition(): number {
    return this.table?.deadlines?.earliestPosition ?? 0;
  }

  override expiryAt(position: number): Int64 | undefined {
    const { table } = this;
    if (table !== undefined) return table.deadlines?.get(position);
    const at = this.seekValue(position);
    const atMs = readInt64(this.body.view, at + headerBytes(this.body.bytes[at]));
    return atMs === NO_TIME ? undefined : atMs;
  }

  override valueAt(position: number): Bytes {
    const { table, body } = this;
    if (table !== undefined) return table.valueAt(position);
    const at = this.seekValue(position);
    const length = packedLengthAt(body.bytes, at);
    const start = at + headerBytes(length);
    return bytesFromArray(body.bytes, start + TIME_BYTES, start + length);
  }

  /** The field loses its expiry. */
  override set(field: Bytes, value: Bytes): boolean {
    const position = this.find(field);
    if (position < 0) this.add(field, value);
    else {
      this.setAt(position, value);
      this.setExpiryAt(position, undefined);
    }
    return position < 0;
  }

  override add(field: Bytes, value: Bytes, atMs?: Int64): void {
    const { table, body, earliestExpiry, size } = this;
    const growth = packedBytes(field.length) + packedBytes(TIME_BYTES + value.length);
    const isCompact = size < MOST_COMPACT_FIELDS && Math.max(field.length, value.length) <= LONGEST_COMPACT_STRING;
    if (table === undefined && hasRoom(body, 1, growth, isCompact)) {
      this.insertPacked(atMs === undefined ? size : this.countWhile((time) => time <= atMs), field, value, atMs);
    } else {
      (table ?? this.unpack()).insertAt(size, field, value);
      if (atMs !== undefined) this.deadlines.set(size, atMs);
    }
    this.reschedule(earliestExpiry);
  }

  /** The field keeps its expiry and its position. */
  override setAt(position: number, value: Bytes): void {
    const { table } = this;
    const growth = packedBytes(TIME_BYTES + value.length);
    if (table === undefined && hasRoom(this.body, 0, growth, value.length <= LONGEST_COMPACT_STRING)) {
      const atMs = this.expiryAt(position);
      const { body } = this;
      const from = this.seekValue(position);
      const removed = packedBytes(packedLengthAt(body.bytes, from));
      this.writeValue(body.splice(from - body.start, removed, growth, 0), value, atMs);
    } else (table ?? this.unpack()).setValueAt(position, value);
  }

  setExpiryAt(position: number, atMs: Int64 | undefined): void {
    if (atMs === undefined && this.expiryAt(position) === undefined) return;
    const { earliestExpiry } = this;
    if (this.table !== undefined) this.deadlines.set(position, atMs);
    else {
      const field = this.keyAt(position);
      const value = this.valueAt(position);
      removeEntries(this.body, position, 1, PACKED_TRAILER);
      this.insertPacked(atMs === undefined ? this.size : this.countWhile((time) => time < atMs), field, value, atMs);
    }
    this.reschedule(earliestExpiry);
  }

  override deleteAt(position: number): void {
    const { earliestExpiry } = this;
    this.table?.deadlines?.removeAt(position, this.size - 1);
    super.deleteAt(position);
    this.reschedule(earliestExpiry);
  }

  override clone(): ExpiringHash {
    const copy = new ExpiringHash(super.clone().body);
    if (this.table !== undefined) this.copyTimes(copy.table!);
    return copy;
  }

  protected override toTable(): NameTable {
    const table = super.toTable();
    this.copyTimes(table);
    return table;
  }

  private copyTimes(table: NameTable): void {
    table.deadlines = new Deadlines(table.account);
    for (let at = 0; at < this.size; at++) table.deadlines.set(at, this.expiryAt(at));
  }

  private get deadlines(): Deadlines {
    const table = this.table!;
    table.deadlines ??= new Deadlines(table.account);
    return table.deadlines;
  }

  /** How many packed fields, from the first on, have a time that passes the test. */
  private countWhile(test: (atMs: Int64) => boolean): number {
    const { size } = this;
    for (let count = 0; count < size; count++) {
      const atMs = this.expiryAt(count);
      if (atMs === undefined || !test(atMs)) return count;
    }
    return size;
  }

  private insertPacked(index: number, field: Bytes, value: Bytes, atMs: Int64 | undefined): void {
    const { body } = this;
    const offset = index === body.count ? body.length : seekEntry(body, index, PACKED_TRAILER) - body.start;
    const at = body.splice(offset, 0, packedBytes(field.length) + packedBytes(TIME_BYTES + value.length), 1);
    this.writeValue(writePacked(body.bytes, at, field), value, atMs);
  }

  private writeValue(at: number, value: Bytes, atMs: Int64 | undefined): void {
    const { bytes, view } = this.body;
    const start = writePackedLength(bytes, at, TIME_BYTES + value.length);
    writeInt64(view, start, atMs ?? NO_TIME);
    writeBytes(bytes, start + TIME_BYTES, value);
  }

  private reschedule(before: Int64 | undefined): void {
    const { earliestExpiry } = this;
    if (earliestExpiry !== before) this.body.schedule(earliestExpiry);
  }
}
