import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import { Container, sizeOfBytes, type ValueType } from '../../value.js';

/** Redis keeps a hash of up to this many fields in insertion order, and programs come to rely on it. */
const LARGEST_ORDERED_SIZE = 512;
const LONGEST_COMPACT_STRING = 64;

/** What a hash offers for reading by position. */
export type HashFields = Pick<Dict<Bytes>, 'size' | 'find' | 'get' | 'keyAt' | 'valueAt' | 'scan'>;

export class HashValue extends Container {
  private readonly dict = new Dict<Bytes>();

  get type(): ValueType {
    return 'hash';
  }

  get size(): number {
    return this.dict.size;
  }

  get fields(): HashFields {
    return this.dict;
  }

  get encoding(): string {
    const { dict } = this;
    let isCompact = dict.size <= LARGEST_ORDERED_SIZE;
    for (let at = 0; isCompact && at < dict.size; at++) {
      isCompact = Math.max(dict.keyAt(at).length, dict.valueAt(at).length) <= LONGEST_COMPACT_STRING;
    }
    return isCompact ? 'listpack' : 'hashtable';
  }

  /** Gives true if the field is new. */
  set(field: Bytes, value: Bytes): boolean {
    const position = this.dict.find(field);
    if (position < 0) {
      this.dict.append(field, value);
      this.undo?.record(this, this.delete, field);
      this.grow(sizeOfBytes(field) + sizeOfBytes(value));
      return true;
    }
    const old = this.dict.valueAt(position);
    this.dict.setValueAt(position, value);
    this.undo?.record(this, this.set, field, old);
    this.grow(value.length - old.length);
    return false;
  }

  delete(field: Bytes): boolean {
    const { dict } = this;
    const position = dict.find(field);
    if (position < 0) return false;
    const value = dict.valueAt(position);
    if (dict.size <= LARGEST_ORDERED_SIZE) dict.removeInOrderAt(position);
    else dict.removeAt(position);
    this.undo?.record(this, this.restore, position, field, value);
    this.grow(-sizeOfBytes(field) - sizeOfBytes(value));
    return true;
  }

  clone(): HashValue {
    const copy = new HashValue();
    for (let at = 0; at < this.size; at++) copy.set(this.dict.keyAt(at), this.dict.valueAt(at));
    return copy;
  }

  private restore(position: number, field: Bytes, value: Bytes): void {
    if (this.size < LARGEST_ORDERED_SIZE) this.dict.restoreInOrderAt(position, field, value);
    else this.dict.restoreAt(position, field, value);
    this.grow(sizeOfBytes(field) + sizeOfBytes(value));
  }
}
