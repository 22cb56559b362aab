import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { castToInt, castToUnsignedBits } from '../../support/casts.js';
import { formatE, formatF, formatG, formatPaddedG } from '../../support/float-text.js';
import { hasMinusSign } from '../../support/nan.js';
import {
  ArgumentError,
  type Arguments,
  checkInteger,
  checkNumber,
  checkString,
  cString,
  LibraryError,
  type LuaFunction,
  type LuaState,
} from '../native.js';
import { CompiledCache } from './compiled-cache.js';
import { compileFormat, type Directive, NO_PRECISION } from './format-compiler.js';
import { escapesFrom, type OutputPool } from './output.js';

const DEFAULT_PRECISION = 6;
/** From this length Lua adds a string as it is, without handing it to C, which would stop at a zero byte. */
const SHORTEST_VERBATIM_STRING = 100;

const QUOTE_ESCAPES = escapesFrom((byte) => {
  const char = String.fromCharCode(byte);
  if (char === '"' || char === '\\' || char === '\n') return `\\${char}`;
  if (char === '\r') return '\\r';
  return byte === 0 ? '\\000' : undefined;
});

function pad(text: Bytes, { width, isLeftAligned }: Directive): Bytes {
  if (text.length >= width) return text;
  return isLeftAligned ? text.padEnd(width) : text.padStart(width);
}

function padNumber(prefix: string, digits: string, directive: Directive, mayPadWithZeros: boolean): Bytes {
  if (!mayPadWithZeros || !directive.padsWithZeros) return pad(prefix + digits, directive);
  return prefix + digits.padStart(directive.width - prefix.length, '0');
}

function digitsOf(magnitude: number | bigint, radix: number, precision: number): string {
  let digits: string;
  if (magnitude <= Number.MAX_SAFE_INTEGER) digits = radix === 10 ? `${magnitude}` : magnitude.toString(radix);
  else digits = BigInt(magnitude).toString(radix);
  if (precision === NO_PRECISION) return digits;
  return precision === 0 && magnitude === 0 ? '' : digits.padStart(precision, '0');
}

function formatSigned(value: number, directive: Directive): Bytes {
  const { precision } = directive;
  const digits = digitsOf(Math.abs(value), 10, precision);
  return padNumber(value < 0 ? '-' : directive.positiveSign, digits, directive, precision === NO_PRECISION);
}

function formatUnsigned(value: number, radix: number, directive: Directive): Bytes {
  const { precision, isAlternate } = directive;
  const bits = castToUnsignedBits(value);
  const magnitude = bits < 0 ? BigInt.asUintN(64, BigInt(bits)) : bits;
  let digits = digitsOf(magnitude, radix, precision);
  if (isAlternate && radix === 8 && !digits.startsWith('0')) digits = `0${digits}`;
  const prefix = isAlternate && radix === 16 && magnitude > 0 ? '0x' : '';
  return padNumber(prefix, digits, directive, precision === NO_PRECISION);
}

function floatText(value: number, { conversion, precision, isAlternate }: Directive): string {
  const digitCount = precision === NO_PRECISION ? DEFAULT_PRECISION : precision;
  if (conversion === 'f') return formatF(value, digitCount);
  if (conversion === 'e' || conversion === 'E') return formatE(value, digitCount);
  return (isAlternate ? formatPaddedG : formatG)(value, Math.max(digitCount, 1));
}

function formatFloat(value: number, directive: Directive): Bytes {
  let text = floatText(value, directive);
  const hasDigits = Number.isFinite(value);
  if (directive.isAlternate && hasDigits && !text.includes('.')) text = text.replace(/e|$/, '.$&');
  if (hasMinusSign(value)) return padNumber('-', text.slice(1), directive, hasDigits);
  return padNumber(directive.positiveSign, text, directive, hasDigits);
}

function formatString(text: Bytes, directive: Directive): Bytes {
  const { precision } = directive;
  if (precision !== NO_PRECISION) return pad(cString(sliceBytes(text, 0, Math.min(precision, text.length))), directive);
  return text.length >= SHORTEST_VERBATIM_STRING ? text : pad(cString(text), directive);
}

function formatCharacter(value: number, directive: Directive): Bytes {
  const code = castToInt(value) & 0xff;
  return cString(pad(String.fromCharCode(code), directive));
}

function quote(text: Bytes, outputs: OutputPool): Bytes {
  const output = outputs.take();
  output.quoted(text, QUOTE_ESCAPES);
  return output.finish();
}

function convert(directive: Directive, args: Arguments, position: number, outputs: OutputPool): Bytes {
  switch (directive.conversion) {
    case 's':
      return formatString(checkString(args, position), directive);
    case 'd':
    case 'i':
      return formatSigned(checkInteger(args, position), directive);
    case 'f':
    case 'g':
    case 'e':
      return formatFloat(checkNumber(args, position), directive);
    case 'G':
    case 'E':
      return formatFloat(checkNumber(args, position), directive).toUpperCase();
    case 'x':
      return formatUnsigned(checkNumber(args, position), 16, directive);
    case 'X':
      return formatUnsigned(checkNumber(args, position), 16, directive).toUpperCase();
    case 'u':
      return formatUnsigned(checkNumber(args, position), 10, directive);
    case 'o':
      return formatUnsigned(checkNumber(args, position), 8, directive);
    case 'c':
      return formatCharacter(checkNumber(args, position), directive);
    case 'q':
      return quote(checkString(args, position), outputs);
    default:
      throw new LibraryError(directive.fault);
  }
}

export function createFormat(vm: LuaState, outputs: OutputPool): LuaFunction {
  const formats = new CompiledCache((source: Bytes) => {
    vm.burn(source.length);
    return compileFormat(source, outputs);
  });
  return (...args) => {
    const { head, directives } = formats.get(checkString(args, 1));
    let text = head;
    for (let index = 0; index < directives.length; index++) {
      const position = index + 2;
      if (position > args.length) throw new ArgumentError(position, 'no value');
      const directive = directives[index];
      const piece = convert(directive, args, position, outputs);
      vm.allocate(text.length + piece.length + directive.tail.length);
      text += piece + directive.tail;
    }
    return text;
  };
}
