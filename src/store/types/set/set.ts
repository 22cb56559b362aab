import type { Bytes } from '../../../support/bytes.js';
import { type Int64, parseInt64 } from '../../../support/integers.js';
import { Dict } from '../../dict.js';
import { Container, sizeOfBytes, type ValueType } from '../../value.js';

/** Redis lists a set of up to this many integers in ascending order, and programs come to rely on it. */
const LARGEST_SORTED_SIZE = 512;

/** What a set offers for reading by position. */
export type SetMembers = Pick<Dict, 'size' | 'find' | 'keyAt' | 'scan'>;

export class SetValue extends Container {
  private readonly dict = new Dict(1);

  get type(): ValueType {
    return 'set';
  }

  get size(): number {
    return this.dict.size;
  }

  get members(): SetMembers {
    return this.dict;
  }

  get encoding(): string {
    let isIntegers = this.size <= LARGEST_SORTED_SIZE;
    for (let at = 0; isIntegers && at < this.size; at++) isIntegers = parseInt64(this.dict.keyAt(at)) !== undefined;
    return isIntegers ? 'intset' : 'hashtable';
  }

  has(member: Bytes): boolean {
    return this.dict.find(member) >= 0;
  }

  /** All members, in the order that SMEMBERS gives. */
  toArray(): Bytes[] {
    const members: Bytes[] = [];
    for (let position = 0; position < this.dict.size; position++) members.push(this.dict.keyAt(position));
    return inListingOrder(members);
  }

  /** Gives true if the member is new. */
  add(member: Bytes): boolean {
    if (this.has(member)) return false;
    const position = this.dict.append(member);
    this.undo?.record(this, this.removeAt, position);
    this.grow(sizeOfBytes(member));
    return true;
  }

  delete(member: Bytes): boolean {
    const position = this.dict.find(member);
    if (position >= 0) this.removeAt(position);
    return position >= 0;
  }

  /** Gives the member that stood there. */
  removeAt(position: number): Bytes {
    const member = this.dict.keyAt(position);
    this.dict.removeAt(position);
    this.undo?.record(this, this.restoreAt, position, member);
    this.grow(-sizeOfBytes(member));
    return member;
  }

  clone(): SetValue {
    const copy = new SetValue();
    for (let position = 0; position < this.size; position++) copy.add(this.dict.keyAt(position));
    return copy;
  }

  private restoreAt(position: number, member: Bytes): void {
    this.dict.restoreAt(position, member);
    this.grow(sizeOfBytes(member));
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
