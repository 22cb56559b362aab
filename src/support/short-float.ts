// Doubles as Redis prints them since 7.2, by Loitsch's Grisu2. That works in 64 bits, so for about one double in a
// thousand its digits are not the shortest, which JavaScript would give.
import type { Bytes } from './bytes.js';
import { integerText } from './integers.js';

/** Whole numbers up to here are printed in full. */
const LARGEST_WHOLE = 2 ** 62;
/** Numbers are scaled by 10^n, where n is 4 more than a multiple of 8, until at most 60 bits lie after the point. */
const POWER_STEP = 8;
const POWER_OFFSET = 4;
const MOST_FRACTION_BITS = 60;
const HALF = 1n << 63n;
const HIDDEN_BIT = 1n << 52n;
const TENS = Array.from({ length: 32 }, (_, exponent) => 10n ** BigInt(exponent));

const bitsView = new DataView(new ArrayBuffer(8));
const roundedPowers = new Map<number, bigint>();

/** The power of two by which the 64 leading bits of 10^n are scaled. */
const binaryExponentOf = (n: number): number => Math.floor(n * Math.log2(10)) - 63;

function leadingBitsOf(n: number): bigint {
  if (!roundedPowers.has(n)) {
    const shift = BigInt(1 - binaryExponentOf(n));
    const power = 10n ** BigInt(Math.abs(n));
    roundedPowers.set(n, ((n >= 0 ? power << shift : (1n << shift) / power) + 1n) >> 1n);
  }
  return roundedPowers.get(n)!;
}

/** Digits, and the power of ten of the last one, for a positive and finite number. */
function grisuDigits(magnitude: number): [digits: string, exponent: number] {
  bitsView.setFloat64(0, magnitude);
  const biased = bitsView.getUint16(0) >> 4;
  const fraction = BigInt.asUintN(52, bitsView.getBigUint64(0));
  const significand = biased === 0 ? fraction : fraction | HIDDEN_BIT;
  const shift = biased === 0 ? 64 - fraction.toString(2).length : 11;
  const exponent = Math.max(biased, 1) - 1075 - shift;
  const middle = significand << BigInt(shift);
  const gapAbove = 1n << BigInt(shift - 1);
  const gapBelow = significand === HIDDEN_BIT ? gapAbove >> 1n : gapAbove;

  const leastPower = (-MOST_FRACTION_BITS - 1 - exponent) / Math.log2(10);
  const power = Math.ceil((leastPower - POWER_OFFSET) / POWER_STEP) * POWER_STEP + POWER_OFFSET;
  const factor = leadingBitsOf(power);
  const one = 1n << BigInt(-(exponent + binaryExponentOf(power) + 64));
  const upper = (((middle + gapAbove) * factor + HALF) >> 64n) - 1n;
  const width = upper - (((middle - gapBelow) * factor + HALF) >> 64n) - 1n;
  const distance = upper - ((middle * factor + HALF) >> 64n);

  // Cuts the upper bound to ever more digits until it stays in the interval. Fewer than the shortest cannot do.
  const [mantissa, leading] = magnitude.toExponential().split('e');
  for (let place = Number(leading) - Math.max(0, mantissa.length - 2) + power; ; place--) {
    const scale = TENS[Math.max(0, -place)];
    const unit = one * TENS[Math.max(0, place)];
    const [top, room, target] = [upper * scale, width * scale, distance * scale];
    let digits = top / unit;
    let rest = top - digits * unit;
    if (place < 0 ? rest >= room : rest > room) continue;
    for (; rest < target && room - rest >= unit && 2n * (target - rest) > unit; rest += unit) digits--;
    return [`${digits}`, place - power];
  }
}

function layOut(digits: string, exponent: number): Bytes {
  const point = digits.length + exponent;
  const order = Math.abs(point - 1);
  if (exponent >= 0 && order < digits.length + 7) return digits + '0'.repeat(exponent);
  if (exponent < 0 && (exponent > -7 || order < 4)) {
    return point > 0 ? `${digits.slice(0, point)}.${digits.slice(point)}` : `0.${'0'.repeat(-point)}${digits}`;
  }
  return `${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}e${point > 0 ? '+' : '-'}${order}`;
}

/** Whether a number of millionths reads as this double, with a margin that covers what Grisu2 loses. */
function isPlainDecimal(value: number): boolean {
  // Both halves have so few bits that their products are exact.
  const high = Math.fround(value);
  const miss = Math.round(value * 1e6) - high * 1e6 - (value - high) * 1e6;
  return value + miss * 1.02e-6 === value;
}

export function formatShort(value: number): Bytes {
  const magnitude = Math.abs(value);
  if (Number.isSafeInteger(value)) return Object.is(value, -0) ? '-0' : integerText(value);
  if (magnitude < 1e9 && isPlainDecimal(value)) return `${value}`;
  if (Number.isNaN(value)) return 'nan';
  if (Number.isInteger(value) && magnitude <= LARGEST_WHOLE) return `${BigInt(value)}`;
  return (value < 0 ? '-' : '') + (magnitude === Infinity ? 'inf' : layOut(...grisuDigits(magnitude)));
}
