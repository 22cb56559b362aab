import type { Bytes } from '../../../support/bytes.js';
import { type Int64, parseInt64 } from '../../../support/integers.js';
import type { Body } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import { packedBytes, writePacked } from '../../memory/packing.js';
import { type Positions, scanDown } from '../../memory/positions.js';
import type { Container } from '../../value.js';
import {
  findEntry,
  LARGEST_OUTGROWN_BYTES,
  LONGEST_COMPACT_STRING,
  MOST_OUTGROWN_ENTRIES,
  nameAt,
  removeEntries,
  type Trailer,
} from '../entries.js';
import { NameTable } from '../name-table.js';

/** Redis lists a set of up to this many integers in ascending order, and programs come to rely on it. */
const LARGEST_SORTED_SIZE = 512;
const MOST_COMPACT_MEMBERS = 128;
const NO_TRAILER: Trailer = 0;

/** A packed set is outgrown once it has held anything but integers. Like Redis, it then keeps the order of arrival. */
export class SetValue implements Container, Positions {
  constructor(public body: Body = new Chunk()) {}

  get type(): 'set' {
    return 'set';
  }

  get size(): number {
    return this.table?.records.size ?? this.body.count;
  }

  get encoding(): string {
    if (this.isIntegers) return 'intset';
    let isCompact = this.isPacked;
    for (let at = 0; isCompact && at < this.size; at++) isCompact = this.keyAt(at).length <= LONGEST_COMPACT_STRING;
    return isCompact ? 'listpack' : 'hashtable';
  }

  get isPacked(): boolean {
    return this.table === undefined;
  }

  /** Whether it lists its members in ascending order. */
  get isIntegers(): boolean {
    if (this.isPacked) return !this.body.isOutgrown;
    let isIntegers = this.size <= LARGEST_SORTED_SIZE;
    for (let at = 0; isIntegers && at < this.size; at++) isIntegers = parseInt64(this.keyAt(at)) !== undefined;
    return isIntegers;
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
    return this.isPacked && this.body.isOutgrown ? members : inListingOrder(members);
  }

  /** Gives true if the member is new. */
  add(member: Bytes): boolean {
    if (this.has(member)) return false;
    const { table, body } = this;
    const mostMembers = member.length <= LONGEST_COMPACT_STRING ? MOST_COMPACT_MEMBERS : MOST_OUTGROWN_ENTRIES;
    if (table !== undefined || body.count >= mostMembers || body.length + member.length > LARGEST_OUTGROWN_BYTES) {
      (table ?? this.unpack()).insertAt(this.size, member);
      return true;
    }
    if (!body.isOutgrown && parseInt64(member) === undefined) this.fixOrder();
    this.append(member);
    return true;
  }

  /** From here on, a packed set keeps the order that it lists now, and new members go last. */
  fixOrder(): void {
    const { body, size } = this;
    if (size > 1) {
      const members = this.toArray();
      removeEntries(body, 0, size, NO_TRAILER);
      for (const member of members) this.append(member);
    }
    body.markOutgrown();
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

  private append(member: Bytes): void {
    const body = this.body.sync();
    const at = body.splice(body.length, 0, packedBytes(member.length), 1);
    writePacked(body.bytes, at, member);
  }

  private unpack(): NameTable {
    const table = new NameTable(false);
    for (let at = 0; at < this.size; at++) table.insertAt(at, this.keyAt(at));
    this.body.unpack(table);
    return table;
  }
}

/** A few integers in ascending order, and any other members as they are. */
function inListingOrder(members: Bytes[]): Bytes[] {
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
