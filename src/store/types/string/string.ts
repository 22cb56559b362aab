import { type Bytes, bytesFromArray, bytesToBuffer, MAX_BYTES_LENGTH, sliceBytes } from '../../../support/bytes.js';
import { Container, type Value, type ValueType } from '../../value.js';

/** The three forms of a stored string. */
export type AnyString = Bytes | number | StringValue;

/** A string that changes in place, with spare room, so that a small write never copies all of it. */
export class StringValue extends Container {
  private length: number;

  /** Takes the buffer over. Whatever lies beyond `length` in it is always zero. */
  constructor(private buffer: Buffer = Buffer.alloc(0)) {
    super();
    this.length = buffer.length;
    this.grow(buffer.length);
  }

  static from(bytes: Bytes): StringValue {
    // Not from Buffer's shared pool, where a short string would keep a whole slab alive.
    const buffer = Buffer.alloc(bytes.length);
    buffer.write(bytes, 'latin1');
    return new StringValue(buffer);
  }

  get type(): ValueType {
    return 'string';
  }

  get size(): number {
    return this.length;
  }

  get encoding(): string {
    return 'raw';
  }

  /** The content, followed by zeros. It is only for reading, and only until the next change. */
  get storage(): Buffer {
    return this.buffer;
  }

  slice(start = 0, end: number = this.length): Bytes {
    return bytesFromArray(this.buffer, start, end);
  }

  /** Pads the string with zeros, unless it is that long already. Gives true if it grew. */
  extend(length: number): boolean {
    if (length <= this.length) return false;
    this.undo?.record(this, this.resize, this.length);
    this.resize(length);
    return true;
  }

  /** Overwrites from `offset` on, extending the string if needed. */
  write(offset: number, bytes: Bytes): void {
    this.extend(offset + bytes.length);
    this.splice(offset, bytes.length, bytes);
  }

  /** Replaces `count` bytes. The rest of the string moves only if the replacement has another length. */
  splice(offset: number, count: number, bytes: Bytes): void {
    const { length } = this;
    const growth = bytes.length - count;
    this.undo?.record(this, this.splice, offset, bytes.length, this.slice(offset, offset + count));
    if (growth > 0) this.resize(length + growth);
    if (growth !== 0) this.buffer.copyWithin(offset + bytes.length, offset + count, length);
    if (growth < 0) this.resize(length + growth);
    this.buffer.write(bytes, offset, 'latin1');
  }

  /** The offset must lie within the string. */
  setByte(offset: number, byte: number): void {
    this.undo?.record(this, this.setByte, offset, this.buffer[offset]);
    this.buffer[offset] = byte;
  }

  clone(): StringValue {
    return StringValue.from(this.slice());
  }

  private resize(length: number): void {
    const old = this.length;
    if (length < old) this.buffer.fill(0, length, old);
    if (length > this.buffer.length) this.reallocate(Math.max(length, Math.min(old * 2, MAX_BYTES_LENGTH)));
    else if (length * 4 < this.buffer.length) this.reallocate(length);
    this.length = length;
    this.grow(length - old);
  }

  private reallocate(capacity: number): void {
    const buffer = Buffer.alloc(capacity);
    this.buffer.copy(buffer, 0, 0, Math.min(capacity, this.length));
    this.buffer = buffer;
  }
}

export const isString = (value: Value): value is AnyString => typeof value !== 'object' || value instanceof StringValue;

export function bytesOfString(value: AnyString): Bytes {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? `${value}` : value.slice();
}

export const lengthOfString = (value: AnyString): number =>
  typeof value === 'object' ? value.size : bytesOfString(value).length;

/** A part of the string, in time that follows the part. The range must lie within the string. */
export const sliceOfString = (value: AnyString, start: number, end: number): Bytes =>
  typeof value === 'object' ? value.slice(start, end) : sliceBytes(bytesOfString(value), start, end);

/** Like `sliceOfString`, as an array that is only for reading, and only until the next change. */
export const viewOfString = (value: AnyString, start = 0, end: number = lengthOfString(value)): Buffer =>
  typeof value === 'object'
    ? value.storage.subarray(start, end)
    : bytesToBuffer(bytesOfString(value).slice(start, end));

/** Zero beyond the end. */
export function byteOfString(value: AnyString, offset: number): number {
  if (typeof value === 'object') return offset < value.size ? value.storage[offset] : 0;
  const bytes = bytesOfString(value);
  return offset < bytes.length ? bytes.charCodeAt(offset) : 0;
}
