import type { Bytes } from '../../../support/bytes.js';
import type { Int64 } from '../../../support/integers.js';
import type { Body } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import { packedBytes, readPacked, skipPacked, writePacked } from '../../memory/packing.js';
import { type Positions, scanDown } from '../../memory/positions.js';
import type { Container } from '../../value.js';
import {
  findEntry,
  hasRoom,
  LONGEST_COMPACT_STRING,
  nameAt,
  PACKED_TRAILER,
  removeEntries,
  seekEntry,
} from '../entries.js';
import { NameTable } from '../name-table.js';

/** Redis keeps a hash of up to this many fields in insertion order, and programs come to rely on it. */
export const MOST_COMPACT_FIELDS = 512;

export class HashValue implements Container, Positions {
  constructor(public body: Body = new Chunk()) {}

  get type(): 'hash' {
    return 'hash';
  }

  get size(): number {
    return this.table?.records.size ?? this.body.count;
  }

  get encoding(): string {
    return this.isCompact ? 'listpack' : 'hashtable';
  }

  /** Whether Redis would still keep it as a plain list, which shows in a few replies. */
  get isCompact(): boolean {
    return this.table === undefined && !this.body.isOutgrown;
  }

  /** The first time at which a field expires. Only an `ExpiringHash` can have one. */
  get earliestExpiry(): Int64 | undefined {
    return undefined;
  }

  expiryAt(_position: number): Int64 | undefined {
    return undefined;
  }

  /** The position of the field, or -1. */
  find(field: Bytes): number {
    return this.table?.records.find(field) ?? findEntry(this.body, field, PACKED_TRAILER);
  }

  get(field: Bytes): Bytes | undefined {
    const position = this.find(field);
    return position < 0 ? undefined : this.valueAt(position);
  }

  keyAt(position: number): Bytes {
    return this.table?.records.keyAt(position) ?? nameAt(this.body, position, PACKED_TRAILER);
  }

  valueAt(position: number): Bytes {
    return this.table?.valueAt(position) ?? readPacked(this.body.bytes, this.seekValue(position));
  }

  scan(cursor: number, count: number, visit: (position: number) => void): number {
    return this.table?.records.scan(cursor, count, visit) ?? scanDown(this.size, 0, this.size, visit);
  }

  /** Gives true if the field is new. */
  set(field: Bytes, value: Bytes): boolean {
    const position = this.find(field);
    if (position < 0) this.add(field, value);
    else this.setAt(position, value);
    return position < 0;
  }

  /** The field must be new. */
  add(field: Bytes, value: Bytes): void {
    const { table, body } = this;
    const growth = packedBytes(field.length) + packedBytes(value.length);
    const isCompact =
      body.count < MOST_COMPACT_FIELDS && Math.max(field.length, value.length) <= LONGEST_COMPACT_STRING;
    if (table === undefined && hasRoom(body, 1, growth, isCompact)) {
      const at = body.splice(body.length, 0, growth, 1);
      writePacked(body.bytes, writePacked(body.bytes, at, field), value);
    } else (table ?? this.unpack()).insertAt(this.size, field, value);
  }

  setAt(position: number, value: Bytes): void {
    const { table, body } = this;
    const added = packedBytes(value.length);
    if (table === undefined && hasRoom(body, 0, added, value.length <= LONGEST_COMPACT_STRING)) {
      const from = this.seekValue(position);
      const at = body.splice(from - body.start, skipPacked(body.bytes, from) - from, added, 0);
      writePacked(body.bytes, at, value);
    } else (table ?? this.unpack()).setValueAt(position, value);
  }

  delete(field: Bytes): boolean {
    const position = this.find(field);
    if (position >= 0) this.deleteAt(position);
    return position >= 0;
  }

  deleteAt(position: number): void {
    const { table } = this;
    if (table === undefined) removeEntries(this.body, position, 1, PACKED_TRAILER);
    else table.removeAt(position);
  }

  clone(): HashValue {
    const { table } = this;
    return new HashValue(table === undefined ? Chunk.copyOf(this.body) : Chunk.around(table.clone()));
  }

  /** Undefined while the hash is packed, and then the body is ready for use. */
  protected get table(): NameTable | undefined {
    return this.body.sync().large as NameTable | undefined;
  }

  protected seekValue(position: number): number {
    return skipPacked(this.body.bytes, seekEntry(this.body, position, PACKED_TRAILER));
  }

  protected toTable(): NameTable {
    const table = new NameTable(true);
    for (let at = 0; at < this.size; at++) table.insertAt(at, this.keyAt(at), this.valueAt(at));
    return table;
  }

  protected unpack(): NameTable {
    const table = this.toTable();
    this.body.unpack(table);
    return table;
  }
}
