import { castToLong } from '../../support/casts.js';
import { cosh, exp, log, log10, power, sinh } from '../../support/math/exponential.js';
import { acos, asin, atan2, cos, sin, tan } from '../../support/math/trigonometry.js';
import { hasMinusSign, magnitudeOf, positiveNaN } from '../../support/nan.js';
import {
  ArgumentError,
  type Arguments,
  checkInt,
  checkNumber,
  LibraryError,
  type LuaFunction,
  type LuaState,
  LuaTable,
} from '../native.js';
import type { LuaHost } from '../runtime/state.js';

const RADIANS_PER_DEGREE = Math.PI / 180;
const HALF = 2 ** 24;
const LARGEST_DRAW = 2 ** 31 - 1;

/** POSIX's `lrand48`, with its 48 bits of state in two halves. Redis never reseeds it between scripts. */
class Random48 {
  private high = 0x1234ab;
  private low = 0xcd330e;

  seed(seed: number): void {
    this.high = seed >>> 8;
    this.low = ((seed & 0xff) << 16) | 0x330e;
  }

  /** A fraction from 0 up to, but not including, 1. */
  next(): number {
    // The multiplier is 0x5de_ece66d and the increment is 11.
    const low = this.low * 0xece66d + 11;
    const carry = Math.floor(low / HALF);
    this.high = (Math.imul(this.high, 0xece66d) + Math.imul(this.low, 0x5de) + carry) & (HALF - 1);
    this.low = low & (HALF - 1);
    return (((this.high << 7) | (this.low >>> 17)) % LARGEST_DRAW) / LARGEST_DRAW;
  }
}

/** As in Redis, all machines of one server draw from one sequence. */
const sequences = new WeakMap<LuaHost, Random48>();

function randomIn(fraction: number, args: Arguments): number {
  if (args.length === 0) return fraction;
  if (args.length > 2) throw new LibraryError('wrong number of arguments');
  const least = args.length === 1 ? 1 : checkInt(args, 1);
  const most = checkInt(args, args.length);
  if (least > most) throw new ArgumentError(args.length, 'interval is empty');
  return Math.floor(fraction * ((most - least + 1) | 0)) + least;
}

/** Unlike an array literal, which V8 may store as plain doubles, this keeps the sign of a NaN. */
const pairOf = (...pair: [number, number]): [number, number] => pair;

/** `value` times 2^exponent, rounded once. */
function scaleByPowerOfTwo(value: number, exponent: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const [fraction, ownExponent] = splitExponent(value);
  const total = Math.min(Math.max(ownExponent + exponent, -1100), 1100);
  const half = total >> 1;
  return fraction * 2 ** half * 2 ** (total - half);
}

/** A fraction of magnitude in [0.5, 1) and the power of two that it is multiplied by. */
function splitExponent(value: number): [number, number] {
  if (value === 0 || !Number.isFinite(value)) return pairOf(value, 0);
  const guess = Math.floor(Math.log2(Math.abs(value)));
  const half = guess >> 1;
  let fraction = value / 2 ** half / 2 ** (guess - half);
  let exponent = guess;
  for (; Math.abs(fraction) >= 1; exponent++) fraction /= 2;
  return [fraction, exponent];
}

function splitFraction(value: number): [number, number] {
  const whole = Math.trunc(value);
  return pairOf(whole, Number.isFinite(value) ? value % 1 : 1 / value);
}

/** C's `fmod`. Of two NaNs it gives the one without a minus sign. */
function remainder(left: number, right: number): number {
  if (Number.isNaN(right) && !hasMinusSign(right)) return right;
  return Number.isNaN(left) ? left : left % right;
}

/** The second argument is checked first, which decides which of two bad ones is named. */
function binary(combine: (left: number, right: number) => number): LuaFunction {
  return (...args) => {
    const right = checkNumber(args, 2);
    return combine(checkNumber(args, 1), right);
  };
}

function unary(compute: (value: number) => number): LuaFunction {
  return (...args) => {
    const value = checkNumber(args, 1);
    return Number.isNaN(value) ? value : compute(value);
  };
}

/** For the functions that answer an argument outside their domain with a NaN that has no minus sign. */
function partial(compute: (value: number) => number): LuaFunction {
  return unary((value) => {
    const result = compute(value);
    return Number.isNaN(result) ? positiveNaN() : result;
  });
}

export function createMathLibrary(vm: LuaState): LuaTable {
  const random = sequences.get(vm.host) ?? new Random48();
  sequences.set(vm.host, random);
  const fmod = binary(remainder);
  return LuaTable.fromFields({
    floor: unary(Math.floor),
    ceil: unary(Math.ceil),
    // Unlike Math.max and Math.min, these pass over a NaN that is not the first argument.
    max: (...args) => {
      let most = checkNumber(args, 1);
      for (let position = 2; position <= args.length; position++) {
        const value = checkNumber(args, position);
        if (value > most) most = value;
      }
      return most;
    },
    min: (...args) => {
      let least = checkNumber(args, 1);
      for (let position = 2; position <= args.length; position++) {
        const value = checkNumber(args, position);
        if (value < least) least = value;
      }
      return least;
    },
    abs: (...args) => magnitudeOf(checkNumber(args, 1)),
    huge: Number.POSITIVE_INFINITY,
    pi: Math.PI,
    random: (...args) => randomIn(random.next(), args),
    randomseed: (...args) => {
      random.seed(checkInt(args, 1));
      return vm.none();
    },
    fmod,
    mod: fmod,
    pow: binary(power),
    sqrt: unary(Math.sqrt),
    exp: unary(exp),
    log: unary(log),
    log10: partial(log10),
    modf: (...args) => vm.many(splitFraction(checkNumber(args, 1))),
    frexp: (...args) => vm.many(splitExponent(checkNumber(args, 1))),
    ldexp: binary((value, exponent) => scaleByPowerOfTwo(value, castToLong(exponent) | 0)),
    deg: unary((radians) => radians / RADIANS_PER_DEGREE),
    rad: unary((degrees) => degrees * RADIANS_PER_DEGREE),
    sin: unary(sin),
    cos: unary(cos),
    tan: unary(tan),
    asin: partial(asin),
    acos: partial(acos),
    atan: unary((slope) => atan2(slope, 1)),
    atan2: binary(atan2),
    sinh: unary(sinh),
    cosh: unary(cosh),
    tanh: unary(Math.tanh),
  });
}
