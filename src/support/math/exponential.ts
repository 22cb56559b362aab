// The C library rounds these correctly in nearly every case, and JavaScript does not: there 10 ** -5 is not 1e-5.
// So they are worked out with twice a double's precision.
import { magnitudeOf } from '../nan.js';
import { difference, factorialSeries, isInWideRange, product, productError, sum, type Wide, wide } from './wide.js';

const LN2 = wide(Math.LN2, 2.3190468138462996e-17);
/** Up to here, both e^x and its inverse are in the wide range. */
const LARGEST_EXPONENT = 640;
/** log10(2) in two parts, the first so short that its product with any exponent is exact. */
const LOG10_2 = wide(0.30102999566361177, 3.694239077158931e-13);

function wideExp(x: Wide): Wide {
  const doublings = Math.round(x.high / Math.LN2);
  const { high, low } = factorialSeries(difference(x, product(LN2, wide(doublings))), 0, 1);
  const scale = 2 ** doublings;
  return wide(high * scale, low * scale);
}

/** JavaScript's answer, corrected by one step of Newton's method. */
function wideLog(x: number): Wide {
  const guess = Math.log(x);
  return sum(wide(guess), difference(product(wide(x), wideExp(wide(-guess))), wide(1)));
}

export const exp = (x: number): number => (Math.abs(x) < LARGEST_EXPONENT ? wideExp(wide(x)).high : Math.exp(x));

export const log = (x: number): number => (x > 0 && isInWideRange(x) ? wideLog(x).high : Math.log(x));

/** The C library's is not rounded correctly: it adds the logarithms of a power of two and of the rest. */
export function log10(x: number): number {
  if (!(x > 0 && isInWideRange(x))) return Math.log10(x);
  let exponent = Math.round(Math.log2(x));
  if (2 ** exponent > x) exponent--;
  if (exponent < 0) exponent++;
  return exponent * LOG10_2.low + Math.LOG10E * log(x / 2 ** exponent) + exponent * LOG10_2.high;
}

// In these ranges the C library builds the hyperbolic functions on its `exp`. Elsewhere JavaScript's agree with it.

export function cosh(x: number): number {
  const grown = exp(Math.abs(x));
  return Math.abs(x) > Math.LN2 / 2 && Number.isFinite(grown) ? grown / 2 + 0.5 / grown : Math.cosh(x);
}

export const sinh = (x: number): number => (Math.abs(x) >= 22 ? Math.sign(x) * cosh(x) : Math.sinh(x));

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

/** C's `pow`. */
export function power(base: number, exponent: number): number {
  if (exponent === 2) return base * base;
  if ((exponent | 0) === exponent && exponent !== 0) {
    const refined = wholePower(base, exponent);
    if (isInWideRange(refined)) return refined;
  }
  if (base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)) return 1;
  if (Number.isNaN(base) && exponent !== 0) return Math.abs(exponent % 2) === 1 ? magnitudeOf(base) : base;
  if (Number.isNaN(exponent)) return exponent;
  if (exponent === 0.5 && base > 0) return Math.sqrt(base);
  const rough = base ** exponent;
  const canRefine = base > 0 && isInWideRange(base) && isInWideRange(rough);
  return canRefine ? wideExp(product(wideLog(base), wide(exponent))).high : rough;
}
