// C leaves the cast of a double that is NaN or out of range to the processor. These are the casts of x86-64, where
// such a value becomes the lowest integer of the type.

const LONG_LIMIT = 2 ** 63;
const INT_LIMIT = 2 ** 31;

/** `(int) value`. */
export const castToInt = (value: number): number => (Math.abs(value) < INT_LIMIT ? value | 0 : -INT_LIMIT);

/** `(long long) value`. */
export function castToLong(value: number): number {
  if ((value | 0) === value) return value | 0;
  return Math.abs(value) < LONG_LIMIT ? Math.trunc(value) + 0 : -LONG_LIMIT;
}

/** `(unsigned long long) value`, as the signed integer with the same bits, since a double cannot hold 2^64 - 1. */
export function castToUnsignedBits(value: number): number {
  if (value >= 2 * LONG_LIMIT) return 0;
  return castToLong(value >= LONG_LIMIT ? value - 2 * LONG_LIMIT : value);
}
