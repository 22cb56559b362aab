import { type Bytes, writeBytes } from '../support/bytes.js';
import { type Int64, parseInt64 } from '../support/integers.js';
import { PREFIX } from './format.js';

const FIRST_CHUNK_BYTES = 256;
const LARGEST_CHUNK_BYTES = 256 * 1024;
export const LONGEST_INT32_TEXT = 11;

/** Writes the primitives of the RDB format into chunks, so that growing never copies. */
export class RdbWriter {
  private chunks: Buffer[] = [];
  private chunkedBytes = 0;
  private usualChunkBytes = FIRST_CHUNK_BYTES;
  private buffer: Buffer = Buffer.allocUnsafe(FIRST_CHUNK_BYTES);
  private at = 0;

  /** Written and not yet taken. */
  get size(): number {
    return this.chunkedBytes + this.at;
  }

  take(): Buffer[] {
    this.endChunk();
    const { chunks } = this;
    this.chunks = [];
    this.chunkedBytes = 0;
    return chunks;
  }

  byte(value: number): void {
    const at = this.advance(1);
    this.buffer[at] = value;
  }

  /** The bytes as they are, with no length. */
  raw(bytes: Bytes): void {
    const at = this.advance(bytes.length);
    writeBytes(this.buffer, at, bytes);
  }

  copy(bytes: Uint8Array): void {
    const at = this.advance(bytes.length);
    this.buffer.set(bytes, at);
  }

  /** Takes over what the other has written. */
  append(other: RdbWriter): void {
    this.endChunk();
    this.chunkedBytes += other.size;
    this.chunks = this.chunks.concat(other.take());
  }

  double(value: number): void {
    const at = this.advance(8);
    this.buffer.writeDoubleLE(value, at);
  }

  timeMs(value: Int64): void {
    const at = this.advance(8);
    this.buffer.writeBigInt64LE(BigInt(value), at);
  }

  length(value: number | bigint): void {
    if (value < 64) this.byte(Number(value));
    else if (value < 2 ** 14) {
      this.byte(PREFIX.length14 | (Number(value) >>> 8));
      this.byte(Number(value) & 255);
    } else {
      const isWide = value >= 2 ** 32;
      this.byte(isWide ? PREFIX.length64 : PREFIX.length32);
      const at = this.advance(isWide ? 8 : 4);
      if (isWide) this.buffer.writeBigUInt64BE(BigInt(value), at);
      else this.buffer.writeUInt32BE(Number(value), at);
    }
  }

  string(bytes: Bytes): void {
    const integer = bytes.length <= LONGEST_INT32_TEXT ? parseInt64(bytes) : undefined;
    if (typeof integer === 'number' && (integer | 0) === integer) this.integer(integer);
    else {
      this.length(bytes.length);
      this.raw(bytes);
    }
  }

  private integer(value: number): void {
    const widthLog = value === (value << 24) >> 24 ? 0 : value === (value << 16) >> 16 ? 1 : 2;
    this.byte(PREFIX.int8 + widthLog);
    const at = this.advance(1 << widthLog);
    this.buffer.writeIntLE(value, at, 1 << widthLog);
  }

  /** Makes room for the bytes and gives where they start in the buffer, which this may replace. */
  private advance(byteCount: number): number {
    if (this.at + byteCount > this.buffer.length) {
      this.endChunk();
      this.usualChunkBytes = Math.min(this.usualChunkBytes * 4, LARGEST_CHUNK_BYTES);
      this.buffer = Buffer.allocUnsafe(Math.max(byteCount, this.usualChunkBytes));
    }
    const { at } = this;
    this.at = at + byteCount;
    return at;
  }

  private endChunk(): void {
    if (this.at === 0) return;
    this.chunks.push(this.buffer.subarray(0, this.at));
    this.chunkedBytes += this.at;
    this.buffer = this.buffer.subarray(this.at);
    this.at = 0;
  }
}
