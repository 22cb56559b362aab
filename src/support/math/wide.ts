// Arithmetic with twice a double's precision, after Dekker. Magnitudes must lie between about 1e-280 and 1e280.

/** The sum of its two parts. `high` is the double nearest to it. */
export interface Wide {
  readonly high: number;
  readonly low: number;
}

const SPLITTER = 2 ** 27 + 1;

export const wide = (high: number, low = 0): Wide => ({ high, low });
export const opposite = ({ high, low }: Wide): Wide => wide(-high, -low);

/** Whether no product on the way to or from this value overflows or loses its low part. */
export const isInWideRange = (value: number): boolean => Math.abs(value) > 1e-280 && Math.abs(value) < 1e280;

function normalised(large: number, small: number): Wide {
  const high = large + small;
  return wide(high, small - (high - large));
}

function upperHalf(value: number): number {
  const scaled = value * SPLITTER;
  return scaled - (scaled - value);
}

/** What rounding took from `left * right`. */
export function productError(left: number, right: number): number {
  const leftHigh = upperHalf(left);
  const rightHigh = upperHalf(right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - left * right + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}

export function sum(left: Wide, right: Wide): Wide {
  const high = left.high + right.high;
  const taken = high - left.high;
  return normalised(high, left.high - (high - taken) + (right.high - taken) + left.low + right.low);
}

export const difference = (left: Wide, right: Wide): Wide => sum(left, opposite(right));

export function product(left: Wide, right: Wide): Wide {
  const low = productError(left.high, right.high) + left.high * right.low + left.low * right.high;
  return normalised(left.high * right.high, low);
}

export function quotient(dividend: Wide, divisor: Wide): Wide {
  const high = dividend.high / divisor.high;
  return normalised(high, difference(dividend, product(divisor, wide(high))).high / divisor.high);
}

const INVERSE_FACTORIALS = [wide(1)];
for (let count = 1; count < 24; count++) INVERSE_FACTORIALS.push(quotient(INVERSE_FACTORIALS[count - 1], wide(count)));

/** Later terms are so small that a double's precision will do for them. */
const WIDE_ORDERS = 8;

/** The sum of `x^n / (first + n * step)!`, to some 70 bits where `x` is under 0.7 in magnitude. */
export function factorialSeries(x: Wide, first: number, step: 1 | 2): Wide {
  let order = INVERSE_FACTORIALS.length - 2 + first;
  let tail = 0;
  for (; order >= WIDE_ORDERS; order -= step) tail = tail * x.high + INVERSE_FACTORIALS[order].high;
  let total = wide(tail);
  for (; order >= 0; order -= step) total = sum(product(total, x), INVERSE_FACTORIALS[order]);
  return total;
}
