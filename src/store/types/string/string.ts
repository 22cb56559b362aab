import { type Bytes, bytesFromArray, bytesToBuffer, sliceBytes, writeBytes } from '../../../support/bytes.js';
import { Account } from '../../memory/account.js';
import type { Body, Large } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import type { Pin } from '../../memory/page.js';
import type { Container, Value } from '../../value.js';

/** A longer string has a buffer of its own, so that renaming it or giving it an expiry copies nothing. */
export const LONGEST_PACKED_STRING = 64 * 1024;

/** The three forms of a stored string. */
export type AnyString = Bytes | number | StringValue;

class LargeString implements Large {
  readonly account = new Account();

  constructor(readonly chunk: Chunk) {
    chunk.moveTo(this.account);
  }

  freeze(pin: Pin): LargeString {
    return new LargeString(this.chunk.freeze(pin));
  }
}

const bodyFor = (chunk: Chunk): Chunk =>
  chunk.length > LONGEST_PACKED_STRING ? Chunk.around(new LargeString(chunk)) : chunk;

/** A string that is long or changes in place, so that a small read or write never copies all of it. */
export class StringValue implements Container {
  constructor(public body: Body = new Chunk()) {}

  /** Takes the buffer over. */
  static within(buffer: Buffer): StringValue {
    return new StringValue(bodyFor(Chunk.within(buffer, 0, buffer.length)));
  }

  static from(bytes: Bytes): StringValue {
    // Not from Buffer's shared pool, where a short string would keep a whole slab alive.
    const buffer = Buffer.allocUnsafeSlow(bytes.length);
    writeBytes(buffer, 0, bytes);
    return StringValue.within(buffer);
  }

  get type(): 'string' {
    return 'string';
  }

  get size(): number {
    return this.content.length;
  }

  get encoding(): string {
    return 'raw';
  }

  /** Only for reading, and only until the next write to the store. */
  view(start = 0, end: number = this.size): Buffer {
    const { content } = this;
    return content.bytes.subarray(content.start + start, content.start + end);
  }

  /** Zero beyond the end. */
  byteAt(offset: number): number {
    const { bytes, start, length } = this.content;
    return offset < length ? bytes[start + offset] : 0;
  }

  slice(start = 0, end: number = this.size): Bytes {
    const { content } = this;
    return bytesFromArray(content.bytes, content.start + start, content.start + end);
  }

  /** Pads the string with zeros, unless it is that long already. Gives true if it grew. */
  extend(length: number): boolean {
    const { size } = this;
    if (length <= size) return false;
    const content = this.contentFor(length);
    const at = content.splice(size, 0, length - size, 0);
    content.bytes.fill(0, at, at + length - size);
    return true;
  }

  /** Overwrites from `offset` on, extending the string if needed. */
  write(offset: number, bytes: Bytes): void {
    this.extend(offset);
    this.splice(offset, Math.min(bytes.length, this.size - offset), bytes);
  }

  /** Replaces `count` bytes. The rest of the string moves only if the replacement has another length. */
  splice(offset: number, count: number, bytes: Bytes): void {
    const content = this.contentFor(this.size + bytes.length - count);
    const at = content.splice(offset, count, bytes.length, 0);
    writeBytes(content.bytes, at, bytes);
  }

  /** The offset must lie within the string. */
  setByte(offset: number, byte: number): void {
    const { content } = this;
    const at = content.splice(offset, 1, 1, 0);
    content.bytes[at] = byte;
  }

  clone(): StringValue {
    return new StringValue(bodyFor(Chunk.copyOf(this.content)));
  }

  private get content(): Body {
    const body = this.body.sync();
    return (body.large as LargeString | undefined)?.chunk ?? body;
  }

  private contentFor(length: number): Body {
    const body = this.body.sync();
    if (length > LONGEST_PACKED_STRING && body.large === undefined) body.unpack(new LargeString(Chunk.copyOf(body)));
    return this.content;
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

/** Like `sliceOfString`, as an array that is only for reading, and only until the next write to the store. */
export const viewOfString = (value: AnyString, start = 0, end: number = lengthOfString(value)): Buffer =>
  typeof value === 'object' ? value.view(start, end) : bytesToBuffer(bytesOfString(value).slice(start, end));

/** Zero beyond the end. */
export function byteOfString(value: AnyString, offset: number): number {
  if (typeof value === 'object') return value.byteAt(offset);
  const bytes = bytesOfString(value);
  return offset < bytes.length ? bytes.charCodeAt(offset) : 0;
}
