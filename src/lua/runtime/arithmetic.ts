import { magnitudeOf } from '../../support/nan.js';

// C's `pow` is rounded correctly in nearly every case, and JavaScript's is not: there 10 ** -5 is not 1e-5.
// Whole exponents, which scripts use to scale and round, are therefore worked out with twice a double's precision.

/** Within these bounds no intermediate product overflows or loses its low half. */
const SMALLEST_REFINED = 1e-280;
const LARGEST_REFINED = 1e280;
const SPLITTER = 2 ** 27 + 1;

function upperHalf(value: number): number {
  const scaled = value * SPLITTER;
  return scaled - (scaled - value);
}

/** What rounding took from `left * right` (Dekker's product). */
function productError(left: number, right: number): number {
  const leftHigh = upperHalf(left);
  const rightHigh = upperHalf(right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - left * right + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}

/** The result is `high`, and `low` carries what it cannot hold. */
function wholePower(base: number, exponent: number): number {
  const count = Math.abs(exponent);
  let high = base;
  let low = 0;
  for (let bit = 30 - Math.clz32(count); bit >= 0; bit--) {
    low = productError(high, high) + 2 * high * low;
    high *= high;
    if ((count & (1 << bit)) !== 0) {
      low = productError(high, base) + low * base;
      high *= base;
    }
    const sum = high + low;
    low -= sum - high;
    high = sum;
  }
  if (exponent > 0) return high;
  const inverse = 1 / high;
  return inverse + inverse * (1 - inverse * high - productError(inverse, high) - inverse * low);
}

/** Lua's `^` and `math.pow`. */
export function power(base: number, exponent: number): number {
  if (exponent === 2) return base * base;
  if ((exponent | 0) === exponent && exponent !== 0) {
    const refined = wholePower(base, exponent);
    if (Math.abs(refined) > SMALLEST_REFINED && Math.abs(refined) < LARGEST_REFINED) return refined;
  }
  if (base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)) return 1;
  if (Number.isNaN(base) && exponent !== 0) return Math.abs(exponent % 2) === 1 ? magnitudeOf(base) : base;
  if (Number.isNaN(exponent)) return exponent;
  return exponent === 0.5 && base > 0 ? Math.sqrt(base) : base ** exponent;
}

/** Lua's `%`. The product is rounded, so `10 % 0.1` is 0. */
export function modulo(a: number, b: number): number {
  if ((a | 0) === a && (b | 0) === b && a >= 0 && b > 0) return (a | 0) % (b | 0);
  return a - Math.floor(a / b) * b;
}
