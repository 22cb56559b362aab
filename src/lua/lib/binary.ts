// Numbers as bytes, for `struct` and `cmsgpack`.
import type { Bytes } from '../../support/bytes.js';
import type { Output } from './output.js';

const WORD = 2 ** 32;
const scratch = new DataView(new ArrayBuffer(8));

/** The low 32 bits of a double's representation. */
export function lowWordOf(value: number): number {
  scratch.setFloat64(0, value);
  return scratch.getInt32(4);
}

/** Writes `size` bytes of the 64 bits in `high` and `low`. Bytes past the eighth are zero. */
export function writeWords(output: Output, high: number, low: number, size: number, isLittleEndian: boolean): void {
  for (let count = 0; count < size; count++) {
    const place = isLittleEndian ? count : size - 1 - count;
    output.byte(place < 8 ? (place < 4 ? low : high) >>> ((place & 3) * 8) : 0);
  }
}

/** Writes an integer in two's complement. */
export function writeInteger(output: Output, value: number, size: number, isLittleEndian: boolean): void {
  writeWords(output, Math.floor(value / WORD) | 0, value | 0, size, isLittleEndian);
}

export function writeFloat(output: Output, value: number, size: number, isLittleEndian: boolean): void {
  // Engines keep or drop the sign of a NaN as they please.
  const canonical = Number.isNaN(value) ? Number.NaN : value;
  if (size === 4) scratch.setFloat32(0, canonical, isLittleEndian);
  else scratch.setFloat64(0, canonical, isLittleEndian);
  for (let at = 0; at < size; at++) output.byte(scratch.getUint8(at));
}

/** Reads an integer from its low eight bytes. */
export function readInteger(text: Bytes, at: number, size: number, isLittleEndian: boolean, isSigned: boolean): number {
  const count = Math.min(size, 8);
  let high = 0;
  let low = 0;
  for (let place = count - 1; place >= 0; place--) {
    const byte = text.charCodeAt(isLittleEndian ? at + place : at + size - 1 - place);
    if (isSigned && place === count - 1 && byte >= 0x80) {
      high = -1;
      low = -1;
    }
    high = (high << 8) | (low >>> 24);
    low = (low << 8) | byte;
  }
  if (high === 0) return low >>> 0;
  return (isSigned ? high : high >>> 0) * WORD + (low >>> 0);
}

export function readFloat(text: Bytes, at: number, size: number, isLittleEndian: boolean): number {
  for (let place = 0; place < size; place++) scratch.setUint8(place, text.charCodeAt(at + place));
  return size === 4 ? scratch.getFloat32(0, isLittleEndian) : scratch.getFloat64(0, isLittleEndian);
}
