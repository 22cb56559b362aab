import { MINUS, ZERO } from './ascii.js';
import { type Bytes, bytesFromArray } from './bytes.js';

/** A signed 64-bit integer: a number while that is exact, and a bigint only beyond. */
export type Int64 = number | bigint;

export const INT64_MAX = 2n ** 63n - 1n;
export const INT64_MIN = -(2n ** 63n);

const ALWAYS_SAFE_DIGITS = 15;

/** Reads an integer in its one canonical form: no plus sign, spaces, leading zeros or "-0". */
export function parseInt64(bytes: Bytes): Int64 | undefined {
  const length = bytes.length;
  if (length === 0 || length > 20) return undefined;
  const start = bytes.charCodeAt(0) === MINUS ? 1 : 0;
  if (start === length) return undefined;
  if (bytes.charCodeAt(start) === ZERO) return length === 1 ? 0 : undefined;
  let value = 0;
  for (let at = start; at < length; at++) {
    const digit = bytes.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  if (length - start > ALWAYS_SAFE_DIGITS) return narrowToInt64(BigInt(bytes));
  return start === 0 ? value : -value;
}

const digits = new Uint8Array(16);

/** The text of a safe integer. V8 prints one past 32 bits, such as a time, as a fraction, which is three times slower. */
export function integerText(value: number): Bytes {
  if (value < 2 ** 31) return `${value}`;
  const high = Math.floor(value / 1e8);
  let at = digits.length;
  for (let rest = (value - high * 1e8) | 0; at > 8; rest = (rest / 10) | 0) digits[--at] = ZERO + (rest % 10);
  for (let rest = high | 0; rest > 0; rest = (rest / 10) | 0) digits[--at] = ZERO + (rest % 10);
  return bytesFromArray(digits, at, digits.length);
}

/** Gives undefined when the value does not fit in 64 bits. */
export function narrowToInt64(value: bigint): Int64 | undefined {
  if (value > INT64_MAX || value < INT64_MIN) return undefined;
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

/** Gives undefined on overflow. */
export function addInt64(left: Int64, right: Int64): Int64 | undefined {
  if (typeof left === 'number' && typeof right === 'number') {
    const sum = left + right;
    if (Number.isSafeInteger(sum)) return sum;
  }
  return narrowToInt64(BigInt(left) + BigInt(right));
}
