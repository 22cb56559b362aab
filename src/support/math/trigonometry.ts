// Rounded correctly, as the C library's nearly always are. JavaScript's often differ in the last bit.
import { difference, factorialSeries, isInWideRange, opposite, product, quotient, type Wide, wide } from './wide.js';

const QUARTER_TURN = [Math.PI / 2, 6.123233995736766e-17, -1.4973849048591698e-33];
/** Past this, taking out whole turns would need more digits of pi. */
const LARGEST_ANGLE = 2 ** 40;

/** The sine of the angle plus some quarter turns. */
function wideSine(angle: number, addedQuarters: number): Wide {
  const quarters = Math.round(angle / QUARTER_TURN[0]);
  let rest = wide(angle);
  for (const part of QUARTER_TURN) rest = difference(rest, product(wide(part), wide(quarters)));
  const quadrant = quarters + addedQuarters;
  const x = opposite(product(rest, rest));
  const value = quadrant & 1 ? factorialSeries(x, 0, 2) : product(rest, factorialSeries(x, 1, 2));
  return quadrant & 2 ? opposite(value) : value;
}

const canRefine = (angle: number): boolean => isInWideRange(angle) && Math.abs(angle) < LARGEST_ANGLE;

export const sin = (angle: number): number => (canRefine(angle) ? wideSine(angle, 0).high : Math.sin(angle));
export const cos = (angle: number): number => (canRefine(angle) ? wideSine(angle, 1).high : Math.cos(angle));
export const tan = (angle: number): number =>
  canRefine(angle) ? quotient(wideSine(angle, 0), wideSine(angle, 1)).high : Math.tan(angle);

// The inverses are JavaScript's answers, corrected by one step of Newton's method.

export function asin(x: number): number {
  const guess = Math.asin(x);
  if (!(isInWideRange(x) && Math.abs(x) < 1)) return guess;
  return guess + difference(wide(x), wideSine(guess, 0)).high / Math.cos(guess);
}

export function acos(x: number): number {
  const guess = Math.acos(x);
  return Math.abs(x) < 1 ? guess - difference(wide(x), wideSine(guess, 1)).high / Math.sin(guess) : guess;
}

export function atan2(y: number, x: number): number {
  const guess = Math.atan2(y, x);
  if (!(isInWideRange(x) && isInWideRange(y) && isInWideRange(guess))) return guess;
  const miss = difference(product(wide(y), wideSine(guess, 1)), product(wide(x), wideSine(guess, 0)));
  return guess + miss.high / Math.hypot(x, y);
}
