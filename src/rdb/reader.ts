import { type Bytes, bytesFromArray, bytesToBuffer, MAX_BYTES_LENGTH } from '../support/bytes.js';
import { type Int64, narrowToInt64 } from '../support/integers.js';
import { Crc64 } from './crc64.js';
import { malformed, PREFIX, RdbError } from './format.js';
import { expandLzf } from './lzf.js';

const WINDOW_BYTES = 256 * 1024;

/** Bytes that are read in pieces. The size is known, so a false length is seen at once. */
export interface ByteSource {
  readonly size: number;
  /** Fills all of `target` with the bytes from `position` on, which exist. */
  read(target: Buffer, position: number): void;
}

export const sourceOfBuffer = (buffer: Buffer): ByteSource => ({
  size: buffer.length,
  read: (target, position) => void buffer.copy(target, 0, position),
});

/** Reads the primitives of the RDB format through a small window on its source. */
export class RdbReader {
  private window: Buffer = Buffer.alloc(0);
  private at = 0;
  /** Of everything before the window. */
  private readonly crc = new Crc64();

  constructor(
    private readonly source: ByteSource,
    private windowOffset = 0,
  ) {}

  get offset(): number {
    return this.windowOffset + this.at;
  }

  get remaining(): number {
    return this.source.size - this.offset;
  }

  /** The checksum of all that was read. */
  checksum(): bigint {
    this.dropRead();
    return this.crc.value;
  }

  byte(): number {
    const at = this.advance(1);
    return this.window[at];
  }

  /** The next bytes as they are. */
  raw(byteCount: number): Buffer {
    const at = this.advance(byteCount);
    return this.window.subarray(at, at + byteCount);
  }

  bytes(length: number): Bytes {
    const at = this.advance(length);
    return bytesFromArray(this.window, at, at + length);
  }

  double(): number {
    const at = this.advance(8);
    return this.window.readDoubleLE(at);
  }

  /** Eight bytes, signed, least significant first. */
  timeMs(): Int64 {
    const at = this.advance(8);
    const value = this.window.readInt32LE(at + 4) * 2 ** 32 + this.window.readUInt32LE(at);
    return Number.isSafeInteger(value) ? value : narrowToInt64(this.window.readBigInt64LE(at))!;
  }

  /** A number in the encoding of lengths, rounded if it is beyond 2^53. */
  length(): number {
    return this.lengthAfter(this.byte());
  }

  /** A number in the encoding of lengths, exactly. */
  uint64(): bigint {
    const first = this.byte();
    return first === PREFIX.length64 ? this.raw(8).readBigUInt64BE() : BigInt(this.lengthAfter(first));
  }

  /** The number of items that follow, each at least a byte long. */
  count(): number {
    const count = this.length();
    if (count > this.remaining) throw malformed(`a count of ${count} is more than the data that is left`);
    return count;
  }

  string(): Bytes {
    const first = this.byte();
    if (first >= PREFIX.int8)
      return first === PREFIX.lzf ? bytesFromArray(this.compressed()) : `${this.integer(first)}`;
    return this.bytes(this.lengthAfter(first));
  }

  /** A string that holds a structure. */
  blob(): Buffer {
    const first = this.byte();
    if (first < PREFIX.int8) return this.raw(this.lengthAfter(first));
    return first === PREFIX.lzf ? this.compressed() : bytesToBuffer(`${this.integer(first)}`);
  }

  private lengthAfter(first: number): number {
    if (first < PREFIX.length14) return first;
    if (first < PREFIX.length32) return ((first - PREFIX.length14) << 8) | this.byte();
    if (first === PREFIX.length32) return this.raw(4).readUInt32BE();
    if (first === PREFIX.length64) return Number(this.raw(8).readBigUInt64BE());
    throw malformed(`${first} starts no length`);
  }

  private integer(first: number): number {
    if (first > PREFIX.int32) throw malformed(`${first} starts no string`);
    const width = 1 << (first - PREFIX.int8);
    const at = this.advance(width);
    return this.window.readIntLE(at, width);
  }

  private compressed(): Buffer {
    const storedLength = this.length();
    const length = this.length();
    return expandLzf(this.raw(storedLength), length);
  }

  /** Moves past the bytes and gives where they start in the window, which this may replace. */
  private advance(byteCount: number): number {
    if (this.at + byteCount > this.window.length) this.refill(byteCount);
    const { at } = this;
    this.at = at + byteCount;
    return at;
  }

  private refill(byteCount: number): void {
    const { remaining } = this;
    if (byteCount > remaining) throw malformed(`the data ends early: ${byteCount} bytes needed, ${remaining} left`);
    if (byteCount > MAX_BYTES_LENGTH) throw new RdbError('unsupported', `a string of ${byteCount} bytes is too long`);
    this.dropRead();
    this.window = Buffer.allocUnsafe(Math.min(remaining, Math.max(byteCount, WINDOW_BYTES)));
    this.source.read(this.window, this.windowOffset);
  }

  private dropRead(): void {
    this.crc.update(this.window.subarray(0, this.at));
    this.window = this.window.subarray(this.at);
    this.windowOffset += this.at;
    this.at = 0;
  }
}
