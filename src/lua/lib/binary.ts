// Numbers as bytes, for `struct` and `cmsgpack`.
import type { Bytes } from '../../support/bytes.js';
import { hasMinusSign, positiveNaN } from '../../support/nan.js';
import type { Output } from './output.js';

const WORD = 2 ** 32;
const SIGN_BIT = 1 << 31;
const SINGLE_NAN = 0x7fc00000;
const DOUBLE_NAN_HIGH_WORD = 0x7ff80000;
const scratch = new DataView(new ArrayBuffer(8));

/** The low 32 bits of a double's representation. */
export function lowWordOf(value: number): number {
  if (Number.isNaN(value)) return 0;
  scratch.setFloat64(0, value);
  return scratch.getInt32(4);
}

/** Writes `size` bytes of the 64 bits in `high` and `low`. Bytes past the eighth are zero. */
function writeWords(output: Output, high: number, low: number, size: number, isLittleEndian: boolean): void {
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
  if (Number.isNaN(value)) {
    const top = (hasMinusSign(value) ? SIGN_BIT : 0) | (size === 4 ? SINGLE_NAN : DOUBLE_NAN_HIGH_WORD);
    writeWords(output, top, size === 4 ? top : 0, size, isLittleEndian);
    return;
  }
  if (size === 4) scratch.setFloat32(0, value, isLittleEndian);
  else scratch.setFloat64(0, value, isLittleEndian);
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
  if (isSigned && size > 8) {
    // The mask that extends the sign is shifted by a count that x86-64 takes modulo 64.
    const mask = -1n << BigInt((size * 8 - 1) % 64);
    const bits = (BigInt(high) << 32n) | BigInt(low >>> 0);
    return Number((bits & mask) === 0n ? bits : bits | mask);
  }
  if (high === 0) return low >>> 0;
  return (isSigned ? high : high >>> 0) * WORD + (low >>> 0);
}

export function readFloat(text: Bytes, at: number, size: number, isLittleEndian: boolean): number {
  for (let place = 0; place < size; place++) scratch.setUint8(place, text.charCodeAt(at + place));
  const value = size === 4 ? scratch.getFloat32(0, isLittleEndian) : scratch.getFloat64(0, isLittleEndian);
  if (!Number.isNaN(value)) return value;
  return scratch.getInt8(isLittleEndian ? size - 1 : 0) < 0 ? Number.NaN : positiveNaN();
}
