// INCRBYFLOAT adds C long doubles and prints 17 decimals. These are the 80-bit kind of x86-64.
import type { Bytes } from './bytes.js';
import { parseDouble } from './float-text.js';
import { INT64_MIN } from './integers.js';

const MANTISSA_BITS = 64;
const SMALLEST_BIT_EXPONENT = -16445;
const OVERFLOW_EXPONENT = 16384;
/** No text of allowed length with a decimal exponent beyond this is in range; the same holds for four times it in binary. */
const LARGEST_DECIMAL_EXPONENT = 10_200;
const LONGEST_TEXT = 5119;
const PRINTED_DECIMALS = 17;
const SAFE_DIGITS = 15;
/** Under this sum of magnitudes, rounding both terms and their sum moves it by less than half of the last printed digit. */
const EXACTLY_PRINTED_BELOW = 64;

/** `mantissa` times two to the power of `exponent`. */
interface Binary {
  readonly mantissa: bigint;
  readonly exponent: number;
}

/** `units` over ten to the power of `decimals`, for a short decimal. */
interface Decimal {
  readonly units: number;
  readonly decimals: number;
}

export const INFINITE = 'infinite';
export type FiniteLongDouble = Decimal | Binary;
export type LongDouble = FiniteLongDouble | typeof INFINITE;

export const LARGEST_LONG_DOUBLE: FiniteLongDouble = {
  mantissa: 2n ** BigInt(MANTISSA_BITS) - 1n,
  exponent: OVERFLOW_EXPONENT - MANTISSA_BITS,
};

const ZERO: Binary = { mantissa: 0n, exponent: 0 };
const SHORT_DECIMAL = /^-?\d+(?:\.\d+)?$/;
const PARTS = /^[+-]?(?:0x([\da-f]*)\.?([\da-f]*)(?:p(.+))?|(\d*)\.?(\d*)(?:e(.+))?)$/i;

const POWERS_OF_TEN = Array.from({ length: 40 }, (_, exponent) => 10n ** BigInt(exponent));
const powerOfTen = (exponent: number): bigint => POWERS_OF_TEN[exponent] ?? 10n ** BigInt(exponent);

const abs = (value: bigint): bigint => (value < 0n ? -value : value);

function bitLength(value: bigint): number {
  const hex = abs(value).toString(16);
  return 4 * hex.length + 28 - Math.clz32(Number.parseInt(hex[0], 16));
}

/** The quotient to the nearest integer, and to the even one in a tie. */
function roundedQuotient(dividend: bigint, divisor: bigint): bigint {
  const quotient = abs(dividend) / divisor;
  const twiceRest = (abs(dividend) - quotient * divisor) * 2n;
  const rounded = twiceRest > divisor || (twiceRest === divisor && quotient & 1n) ? quotient + 1n : quotient;
  return dividend < 0n ? -rounded : rounded;
}

const scaledQuotient = (dividend: bigint, divisor: bigint, shift: number): bigint =>
  shift >= 0
    ? roundedQuotient(dividend << BigInt(shift), divisor)
    : roundedQuotient(dividend, divisor << BigInt(-shift));

/** The long double nearest to `dividend / divisor * 2 ** scale`, or undefined on overflow. */
function nearest(dividend: bigint, divisor: bigint, scale: number): Binary | undefined {
  if (dividend === 0n) return ZERO;
  const gap = bitLength(dividend) - bitLength(divisor);
  const wholeBits = abs(dividend) << BigInt(Math.max(0, -gap)) >= divisor << BigInt(Math.max(0, gap)) ? gap + 1 : gap;
  const exponent = Math.max(wholeBits + scale - MANTISSA_BITS, SMALLEST_BIT_EXPONENT);
  const mantissa = scaledQuotient(dividend, divisor, scale - exponent);
  return bitLength(mantissa) + exponent > OVERFLOW_EXPONENT ? undefined : { mantissa, exponent };
}

const nearestToDecimal = (digits: bigint, exponent: number): Binary | undefined =>
  exponent >= 0 ? nearest(digits * powerOfTen(exponent), 1n, 0) : nearest(digits, powerOfTen(-exponent), 0);

/** Gives undefined for text that is no number, is NaN, overflows or underflows to zero. */
export function parseLongDouble(text: Bytes): LongDouble | undefined {
  if (text.length <= SAFE_DIGITS && SHORT_DECIMAL.test(text)) {
    const point = text.indexOf('.');
    const decimals = point < 0 ? 0 : text.length - point - 1;
    return { units: Math.round(parseDouble(text)! * 10 ** decimals), decimals };
  }
  const approximation = text.length > LONGEST_TEXT ? undefined : parseDouble(text);
  if (approximation === undefined || Number.isNaN(approximation)) return undefined;
  const parts = PARTS.exec(text);
  if (parts === null) return INFINITE;
  const isHex = parts[1] !== undefined;
  const [whole, fraction, power = '0'] = parts.slice(isHex ? 1 : 4);
  const digits = BigInt(`${isHex ? '0x' : ''}${whole}${fraction}`) * (text[0] === '-' ? -1n : 1n);
  if (digits === 0n) return ZERO;
  const exponent = Number(power);
  if (Math.abs(exponent) > LARGEST_DECIMAL_EXPONENT * (isHex ? 4 : 1)) return undefined;
  const value = isHex
    ? nearest(digits, 1n, exponent - 4 * fraction.length)
    : nearestToDecimal(digits, exponent - fraction.length);
  return value?.mantissa === 0n ? undefined : value;
}

function print(units: number | bigint, decimals: number): Bytes {
  const digits = `${units < 0 ? -units : units}`.padStart(decimals + 1, '0');
  const point = digits.length - decimals;
  let end = digits.length;
  while (end > point && digits[end - 1] === '0') end--;
  return `${units < 0 ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`;
}

const toBinary = (value: Decimal | Binary): Binary =>
  'units' in value ? nearestToDecimal(BigInt(value.units), -value.decimals)! : value;

const isExactInBinary = ({ units, decimals }: Decimal): boolean => units % 5 ** decimals === 0;

/** The sum as Redis prints it, or undefined if it is not finite. */
export function printSum(left: LongDouble, right: LongDouble): Bytes | undefined {
  if (left === INFINITE || right === INFINITE) return undefined;
  if ('units' in left && 'units' in right) {
    const decimals = Math.max(left.decimals, right.decimals);
    const first = left.units * 10 ** (decimals - left.decimals);
    const second = right.units * 10 ** (decimals - right.decimals);
    const size = Math.abs(first) + Math.abs(second);
    const isExact = size < EXACTLY_PRINTED_BELOW * 10 ** decimals || (isExactInBinary(left) && isExactInBinary(right));
    if (isExact && size < 10 ** SAFE_DIGITS) return print(first + second, decimals);
  }
  const sum = sumOf(left, right);
  return sum && printLongDouble(sum);
}

function exactSum(left: FiniteLongDouble, right: FiniteLongDouble): Binary {
  const terms = [toBinary(left), toBinary(right)];
  const scale = Math.min(terms[0].exponent, terms[1].exponent);
  const [first, second] = terms.map(({ mantissa, exponent }) => mantissa << BigInt(exponent - scale));
  return { mantissa: first + second, exponent: scale };
}

/** Undefined on overflow. */
export function sumOf(left: FiniteLongDouble, right: FiniteLongDouble): FiniteLongDouble | undefined {
  const { mantissa, exponent } = exactSum(left, right);
  return nearest(mantissa, 1n, exponent);
}

export const negated = (value: FiniteLongDouble): FiniteLongDouble =>
  'units' in value ? { ...value, units: 0 - value.units } : { ...value, mantissa: -value.mantissa };

/** Negative if the left one is less. */
export const compareLongDoubles = (left: FiniteLongDouble, right: FiniteLongDouble): number =>
  Math.sign(Number(exactSum(left, negated(right)).mantissa));

export function printLongDouble(value: FiniteLongDouble): Bytes {
  const { mantissa, exponent } = toBinary(value);
  return print(scaledQuotient(mantissa * powerOfTen(PRINTED_DECIMALS), 1n, exponent), PRINTED_DECIMALS);
}

/** C's `(long long) ceill(seconds * 1000)`, to the nearest double. */
export function toMilliseconds(seconds: LongDouble): number {
  if (seconds === INFINITE) return Number(INT64_MIN);
  if ('units' in seconds && seconds.decimals === 0) return seconds.units * 1000;
  const { mantissa, exponent } = toBinary(seconds);
  const product = nearest(mantissa * 1000n, 1n, exponent);
  // A shift to the right rounds down, so the negative is shifted.
  const whole = product && -(-product.mantissa << BigInt(product.exponent));
  return Number(whole !== undefined && BigInt.asIntN(64, whole) === whole ? whole : INT64_MIN);
}
