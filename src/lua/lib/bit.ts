import { type Arguments, checkNumber, LuaTable } from '../native.js';
import { lowWordOf } from './binary.js';

/** Adding this leaves a number's integer part, rounded to even, in the low bits of the sum. */
const ROUNDING_BIAS = 2 ** 52 + 2 ** 51;
const HEX_DIGITS = 8;

function checkBits(args: Arguments, position: number): number {
  const value = checkNumber(args, position);
  return (value | 0) === value ? value | 0 : lowWordOf(value + ROUNDING_BIAS);
}

/** After the first argument it goes from the last, which decides which bad argument is named. */
function fold(args: Arguments, combine: (left: number, right: number) => number): number {
  let bits = checkBits(args, 1);
  for (let position = args.length; position > 1; position--) bits = combine(bits, checkBits(args, position));
  return bits;
}

const and = (left: number, right: number): number => left & right;
const or = (left: number, right: number): number => left | right;
const xor = (left: number, right: number): number => left ^ right;
const rotateLeft = (bits: number, count: number): number => (bits << count) | (bits >>> -count);

export function createBitLibrary(): LuaTable {
  return LuaTable.fromFields({
    band: (...args) => fold(args, and),
    bor: (...args) => fold(args, or),
    bxor: (...args) => fold(args, xor),
    lshift: (...args) => checkBits(args, 1) << checkBits(args, 2),
    rshift: (...args) => (checkBits(args, 1) >>> checkBits(args, 2)) | 0,
    arshift: (...args) => checkBits(args, 1) >> checkBits(args, 2),
    bnot: (...args) => ~checkBits(args, 1),
    tobit: (...args) => checkBits(args, 1),
    rol: (...args) => rotateLeft(checkBits(args, 1), checkBits(args, 2)),
    ror: (...args) => rotateLeft(checkBits(args, 1), -checkBits(args, 2) | 0),
    bswap: (...args) => {
      const bits = checkBits(args, 1);
      return (rotateLeft(bits, 8) & 0x00ff00ff) | (rotateLeft(bits, 24) & 0xff00ff00);
    },
    tohex: (...args) => {
      const digits = (checkBits(args, 1) >>> 0).toString(16).padStart(HEX_DIGITS, '0');
      const count = args.length < 2 ? HEX_DIGITS : checkBits(args, 2);
      const kept = digits.slice(Math.max(HEX_DIGITS - Math.abs(count), 0));
      return count < 0 ? kept.toUpperCase() : kept;
    },
  });
}
