// C prints the sign of a NaN. On x86-64 an invalid operation, such as 0/0, gives a negative one, and other processors
// differ. So every NaN counts as negative here, unless its payload has a mark, which arithmetic carries along on all.

const MARK = 0x5a5a5a5a;
const scratch = new DataView(new ArrayBuffer(8));

/** Made afresh, since an optimising compiler takes a constant NaN for any other. */
export function positiveNaN(): number {
  scratch.setUint32(0, 0x7ff80000);
  scratch.setUint32(4, MARK);
  return scratch.getFloat64(0);
}

/** C's `signbit`. */
export function hasMinusSign(value: number): boolean {
  if (!Number.isNaN(value)) return value < 0 || Object.is(value, -0);
  scratch.setFloat64(0, value);
  return scratch.getUint32(4) !== MARK;
}

export function negated(value: number): number {
  if (!Number.isNaN(value)) return -value;
  return hasMinusSign(value) ? positiveNaN() : Number.NaN;
}

export const magnitudeOf = (value: number): number => (Number.isNaN(value) ? positiveNaN() : Math.abs(value));
