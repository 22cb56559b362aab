// Strings inside buffers. A packed string is its length, in one byte or in five, and then its bytes.
import { type Bytes, bytesFromArray, writeBytes } from '../../support/bytes.js';
import { type Int64, narrowToInt64 } from '../../support/integers.js';

/** As a first byte, it says that the length follows in four more. */
export const LONG = 255;
/** Up to here a loop beats a call into the runtime. */
const LONGEST_LOOPED = 64;
const LONGEST_LOOPED_MOVE = 24;

export const NO_BYTES: Buffer = Buffer.alloc(0);
export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
export const NO_VIEW: DataView = viewOf(NO_BYTES);

export const headerBytes = (length: number): number => (length < LONG ? 1 : 5);
export const packedBytes = (length: number): number => length + headerBytes(length);

export function packedLengthAt(bytes: Buffer, at: number): number {
  const first = bytes[at];
  return first < LONG ? first : bytes.readInt32LE(at + 1);
}

/** Where the string that starts at `at` ends. */
export function skipPacked(bytes: Buffer, at: number): number {
  const first = bytes[at];
  return first < LONG ? at + 1 + first : at + 5 + bytes.readInt32LE(at + 1);
}

export function readPacked(bytes: Buffer, at: number): Bytes {
  const length = packedLengthAt(bytes, at);
  const start = at + headerBytes(length);
  return bytesFromArray(bytes, start, start + length);
}

/** Gives where the bytes of the string belong. */
export function writePackedLength(bytes: Buffer, at: number, length: number): number {
  bytes[at] = Math.min(length, LONG);
  return length < LONG ? at + 1 : bytes.writeInt32LE(length, at + 1);
}

/** Gives where the string ends. */
export const writePacked = (bytes: Buffer, at: number, text: Bytes): number =>
  writeBytes(bytes, writePackedLength(bytes, at, text.length), text);

export function isPackedAt(bytes: Buffer, at: number, text: Bytes): boolean {
  const { length } = text;
  if (length > LONGEST_LOOPED) return packedLengthAt(bytes, at) === length && readPacked(bytes, at) === text;
  if (bytes[at] !== length) return false;
  // From the end, since names tend to share their start.
  for (let index = length; index > 0; index--) if (bytes[at + index] !== text.charCodeAt(index - 1)) return false;
  return true;
}

/** Negative if the packed string sorts before the text, and positive if after it. */
export function comparePacked(bytes: Buffer, at: number, text: Bytes): number {
  const length = packedLengthAt(bytes, at);
  const start = at + headerBytes(length);
  for (let index = 0, shared = Math.min(length, text.length); index < shared; index++) {
    const difference = bytes[start + index] - text.charCodeAt(index);
    if (difference !== 0) return difference;
  }
  return length - text.length;
}

/** The two ranges may overlap. */
export function moveBytes(bytes: Buffer, from: number, to: number, count: number): void {
  if (from === to) return;
  if (count > LONGEST_LOOPED_MOVE) bytes.copyWithin(to, from, from + count);
  else if (to < from) for (let index = 0; index < count; index++) bytes[to + index] = bytes[from + index];
  else for (let index = count - 1; index >= 0; index--) bytes[to + index] = bytes[from + index];
}

const SAFE_HIGH_WORD = 2 ** 21;

export const highWordOf = (value: Int64): number =>
  typeof value === 'bigint' ? Number(value >> 32n) : Math.floor(value / 2 ** 32);

export const lowWordOf = (value: Int64): number =>
  typeof value === 'bigint' ? Number(BigInt.asIntN(32, value)) : value | 0;

export const joinWords = (high: number, low: number): Int64 =>
  Math.abs(high) < SAFE_HIGH_WORD
    ? high * 2 ** 32 + (low >>> 0)
    : narrowToInt64((BigInt(high) << 32n) + BigInt(low >>> 0))!;

export const readInt64 = (view: DataView, at: number): Int64 =>
  joinWords(view.getInt32(at + 4, true), view.getInt32(at, true));

export function writeInt64(view: DataView, at: number, value: Int64): void {
  view.setInt32(at, lowWordOf(value), true);
  view.setInt32(at + 4, highWordOf(value), true);
}
