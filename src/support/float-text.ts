// Doubles to text and back, as C's printf and strtod do it. JavaScript's own conversions are exact too, but they
// round ties away from zero where C rounds them to even, and they choose the exponent form by other rules.
import { MINUS, POINT, ZERO } from './ascii.js';
import type { Bytes } from './bytes.js';
import { integerText } from './integers.js';
import { hasMinusSign, positiveNaN } from './nan.js';

/** Every power of ten that a double holds exactly. */
const POWERS_OF_TEN = [
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
];

/** A decimal of this many digits survives the trip through a double. */
const SAFE_DIGITS = 15;

const signOf = (value: number): string => (hasMinusSign(value) ? '-' : '');

const formatNonFinite = (value: number): string => signOf(value) + (Number.isNaN(value) ? 'nan' : 'inf');

/** Whether `magnitude` lies exactly halfway between two numbers with `decimals` places (negative: tens, hundreds). */
function isTie(magnitude: number, decimals: number): boolean {
  if (decimals >= 0) return (magnitude * 2 ** (decimals + 1)) % 2 === 1;
  return -decimals < POWERS_OF_TEN.length && magnitude % POWERS_OF_TEN[-decimals] === POWERS_OF_TEN[-decimals] / 2;
}

/** Takes back JavaScript's rounding up of a tie, where that left an odd last digit. */
function roundTieToEven(digits: string, magnitude: number, decimals: number): string {
  const last = digits.charCodeAt(digits.length - 1) - ZERO;
  return last % 2 === 1 && isTie(magnitude, decimals) ? digits.slice(0, -1) + (last - 1) : digits;
}

function trimFraction(text: string): string {
  if (!text.includes('.')) return text;
  let end = text.length;
  while (text.charCodeAt(end - 1) === ZERO) end--;
  return text.slice(0, text.charCodeAt(end - 1) === POINT ? end - 1 : end);
}

/** `magnitude` times 10^decimals to the nearest integer, or -1 where one multiplication cannot settle it. */
function scaleAndRound(magnitude: number, decimals: number): number {
  const scaled = magnitude * POWERS_OF_TEN[decimals];
  const whole = Math.floor(scaled);
  // Below this bound every half is a double, so the rounded product stays on the side of it that the true one is on.
  if (scaled >= POWERS_OF_TEN[SAFE_DIGITS] || scaled - whole === 0.5) return -1;
  return scaled - whole > 0.5 ? whole + 1 : whole;
}

/** C's `%.{precision}f`, for a precision up to 100. */
export function formatF(value: number, precision: number): string {
  if (!Number.isFinite(value)) return formatNonFinite(value);
  const sign = signOf(value);
  const magnitude = Math.abs(value);
  const units = precision <= SAFE_DIGITS ? scaleAndRound(magnitude, precision) : -1;
  if (units >= 0) {
    if (precision === 0) return sign + units;
    const digits = `${units}`.padStart(precision + 1, '0');
    const point = digits.length - precision;
    return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
  }
  // From here up `toFixed` turns to the exponent form.
  if (magnitude >= 1e21) return `${sign}${BigInt(magnitude)}${precision > 0 ? '.' : ''}${'0'.repeat(precision)}`;
  return sign + roundTieToEven(magnitude.toFixed(precision), magnitude, precision);
}

/** C's `%.{precision}e`, for a precision up to 100. */
export function formatE(value: number, precision: number): string {
  if (!Number.isFinite(value)) return formatNonFinite(value);
  const magnitude = Math.abs(value);
  const text = magnitude.toExponential(precision);
  const mark = text.lastIndexOf('e');
  const exponent = Number(text.slice(mark + 1));
  const mantissa = roundTieToEven(text.slice(0, mark), magnitude, precision - exponent);
  return `${signOf(value)}${mantissa}e${exponent < 0 ? '-' : '+'}${`${Math.abs(exponent)}`.padStart(2, '0')}`;
}

/** C's `%#.{precision}g`: the choice between `%e` and `%f`, with trailing zeros kept. */
export function formatPaddedG(value: number, precision: number): string {
  if (!Number.isFinite(value)) return formatNonFinite(value);
  const scientific = formatE(value, precision - 1);
  const exponent = Number(scientific.slice(scientific.lastIndexOf('e') + 1));
  // The GNU C library keeps no zeros where only rounding calls for the exponent form.
  if (exponent === precision && Math.abs(value) < POWERS_OF_TEN[precision]) return scientific.replace(/\.0+/, '');
  if (exponent < -4 || exponent >= precision) return scientific;
  if (exponent >= 0 || value === 0) return formatF(value, precision - 1 - exponent);
  const digits = scientific.slice(value < 0 ? 1 : 0, -4).replace('.', '');
  return `${signOf(value)}0.${'0'.repeat(-exponent - 1)}${digits}`;
}

/** `%g` of a magnitude in [1e-4, 1e15) with at most `precision` whole digits; undefined if rounding adds one. */
function formatPlainG(magnitude: number, precision: number): string | undefined {
  let decimals = precision - 1;
  if (magnitude >= 1) while (magnitude >= POWERS_OF_TEN[precision - decimals]) decimals--;
  else decimals += magnitude >= 0.1 ? 1 : magnitude >= 0.01 ? 2 : magnitude >= 0.001 ? 3 : 4;
  if (precision <= SAFE_DIGITS) {
    const units = scaleAndRound(magnitude, decimals);
    if (units < 0 || units >= POWERS_OF_TEN[precision]) return undefined;
    return `${units / POWERS_OF_TEN[decimals]}`;
  }
  // Halves, quarters and so on have few digits, all of which the shortest form shows.
  if (magnitude < 1e9 && Number.isInteger(magnitude * 64)) return `${magnitude}`;
  return trimFraction(roundTieToEven(magnitude.toPrecision(precision), magnitude, decimals));
}

/** C's `%.{precision}g`, for a precision from 1 to 100. */
export function formatG(value: number, precision: number): string {
  if ((value | 0) === value && value !== 0 && precision >= 10) return `${value | 0}`;
  const magnitude = Math.abs(value);
  const plainLimit = POWERS_OF_TEN[Math.min(precision, SAFE_DIGITS)];
  if (magnitude < plainLimit) {
    if (Number.isInteger(value)) return Object.is(value, -0) ? '-0' : integerText(value);
    const plain = magnitude >= 1e-4 ? formatPlainG(magnitude, precision) : undefined;
    if (plain !== undefined) return value < 0 ? `-${plain}` : plain;
  }
  if (precision > SAFE_DIGITS && Number.isSafeInteger(value)) return `${value}`;
  const text = formatPaddedG(value, precision);
  const mark = text.indexOf('e');
  return mark < 0 ? trimFraction(text) : trimFraction(text.slice(0, mark)) + text.slice(mark);
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^[+-]?0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?$/i;
const INFINITE = /^[+-]?inf(?:inity)?$/i;
const NOT_A_NUMBER = /^[+-]?nan(?:\(\w*\))?$/i;

/** More than a double's 53 bits; of later digits it only matters whether all are zero. */
const HEX_DIGITS_KEPT = 16;
const SMALLEST_BIT_EXPONENT = -1074;

function hexadecimalValue(whole: string, fraction: string, exponent: number): number {
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits === '') return 0;
  const kept = digits.slice(0, HEX_DIGITS_KEPT).padEnd(HEX_DIGITS_KEPT, '0');
  const mantissa = BigInt(`0x${kept}`) | (/[^0]/.test(digits.slice(HEX_DIGITS_KEPT)) ? 1n : 0n);
  const scale = exponent + 4 * (digits.length - HEX_DIGITS_KEPT - fraction.length);
  const surplusBits = Math.max(mantissa.toString(2).length - 53, SMALLEST_BIT_EXPONENT - scale);
  if (surplusBits > 4 * HEX_DIGITS_KEPT) return 0;
  const shift = BigInt(surplusBits);
  const rounded = (mantissa + (1n << (shift - 1n)) - 1n + ((mantissa >> shift) & 1n)) >> shift;
  return Number(rounded) * 2 ** (scale + surplusBits);
}

function parseAnyDouble(bytes: Bytes): number | undefined {
  // The bounds of most score ranges.
  if (bytes === '-inf') return Number.NEGATIVE_INFINITY;
  if (bytes === '+inf') return Number.POSITIVE_INFINITY;
  if (DECIMAL.test(bytes)) return Number(bytes);
  const sign = bytes.charCodeAt(0) === MINUS ? -1 : 1;
  const hex = HEXADECIMAL.exec(bytes);
  if (hex !== null) return sign * hexadecimalValue(hex[1], hex[2] ?? '', Number(hex[3] ?? 0));
  if (INFINITE.test(bytes)) return sign * Number.POSITIVE_INFINITY;
  if (!NOT_A_NUMBER.test(bytes)) return undefined;
  return sign < 0 ? Number.NaN : positiveNaN();
}

/**
 * The value of `bytes` (or of the range given) if all of it is a number in `strtod`'s syntax, with no space around it.
 * Overflow gives an infinity and underflow gives zero.
 */
export function parseDouble(bytes: Bytes, start = 0, end: number = bytes.length): number | undefined {
  if (start >= end) return undefined;
  const isNegative = bytes.charCodeAt(start) === MINUS;
  let units = 0;
  let digitCount = 0;
  let point = -1;
  let at = isNegative ? start + 1 : start;
  for (; at < end; at++) {
    const code = bytes.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) {
      units = units * 10 + (code - ZERO);
      digitCount++;
    } else if (code === POINT && point < 0) point = at;
    else break;
  }
  if (at < end || digitCount === 0) return parseAnyDouble(bytes.slice(start, end));
  if (digitCount > SAFE_DIGITS) return Number(bytes.slice(start, end));
  const magnitude = point < 0 ? units : units / POWERS_OF_TEN[end - point - 1];
  return isNegative ? -magnitude : magnitude;
}
