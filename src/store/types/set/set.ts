import type { Bytes } from '../../../support/bytes.js';
import { type Int64, parseInt64 } from '../../../support/integers.js';
import type { Body } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import { packedBytes, writePacked } from '../../memory/packing.js';
import { type Positions, scanDown } from '../../memory/positions.js';
import type { Container } from '../../value.js';
import { findEntry, hasRoom, LONGEST_COMPACT_STRING, nameAt, removeEntries, type Trailer } from '../entries.js';
import { NameTable } from '../name-table.js';

/** Redis lists a set of up to this many integers in ascending order, and programs come to rely on it. */
const LARGEST_SORTED_SIZE = 512;
const MOST_COMPACT_MEMBERS = 128;
const NO_TRAILER: Trailer = 0;

export class SetValue implements Container, Positions {
  constructor(public body: Body = new Chunk()) {}

  get type(): 'set' {
    return 'set';
  }

  get size(): number {
    return this.table?.records.size ?? this.body.count;
  }

  get encoding(): string {
    let isIntegers = this.size <= LARGEST_SORTED_SIZE;
    for (let at = 0; isIntegers && at < this.size; at++) isIntegers = parseInt64(this.keyAt(at)) !== undefined;
    return isIntegers ? 'intset' : 'hashtable';
  }

  /** The position of the member, or -1. */
  find(member: Bytes): number {
    return this.table?.records.find(member) ?? findEntry(this.body, member, NO_TRAILER);
  }

  has(member: Bytes): boolean {
    return this.find(member) >= 0;
  }

  keyAt(position: number): Bytes {
    return this.table?.records.keyAt(position) ?? nameAt(this.body, position, NO_TRAILER);
  }

  scan(cursor: number, count: number, visit: (position: number) => void): number {
    return this.table?.records.scan(cursor, count, visit) ?? scanDown(this.size, 0, this.size, visit);
  }

  /** All members, in the order that SMEMBERS gives. */
  toArray(): Bytes[] {
    const members: Bytes[] = [];
    for (let position = 0, { size } = this; position < size; position++) members.push(this.keyAt(position));
    return inListingOrder(members);
  }

  /** Gives true if the member is new. */
  add(member: Bytes): boolean {
    if (this.has(member)) return false;
    const { table, body } = this;
    const growth = packedBytes(member.length);
    const isCompact = body.count < MOST_COMPACT_MEMBERS && member.length <= LONGEST_COMPACT_STRING;
    if (table === undefined && hasRoom(body, 1, growth, isCompact)) {
      const at = body.splice(body.length, 0, growth, 1);
      writePacked(body.bytes, at, member);
    } else (table ?? this.unpack()).insertAt(this.size, member);
    return true;
  }

  delete(member: Bytes): boolean {
    const position = this.find(member);
    if (position >= 0) this.removeAt(position);
    return position >= 0;
  }

  removeAt(position: number): void {
    const { table } = this;
    if (table === undefined) removeEntries(this.body, position, 1, NO_TRAILER);
    else table.removeAt(position);
  }

  clone(): SetValue {
    const { table } = this;
    return new SetValue(table === undefined ? Chunk.copyOf(this.body) : Chunk.around(table.clone()));
  }

  /** Undefined while the set is packed, and then the body is ready for use. */
  private get table(): NameTable | undefined {
    return this.body.sync().large as NameTable | undefined;
  }

  private unpack(): NameTable {
    const table = new NameTable(false);
    for (let at = 0; at < this.size; at++) table.insertAt(at, this.keyAt(at));
    this.body.unpack(table);
    return table;
  }
}

/** A few integers in ascending order, and any other members as they are. */
export function inListingOrder(members: Bytes[]): Bytes[] {
  if (members.length > LARGEST_SORTED_SIZE) return members;
  const integers: Int64[] = [];
  let isAscending = true;
  for (const member of members) {
    const integer = parseInt64(member);
    if (integer === undefined) return members;
    isAscending &&= integers.length === 0 || integers[integers.length - 1] < integer;
    integers.push(integer);
  }
  return isAscending ? members : integers.sort((left, right) => (left < right ? -1 : 1)).map(String);
}
