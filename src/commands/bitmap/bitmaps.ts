import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyAt, keyRange } from '../../engine/key-specs.js';
import { requireRoomToStore } from '../../engine/room.js';
import { error } from '../../protocol/reply.js';
import {
  type AnyString,
  byteOfString,
  lengthOfString,
  StringValue,
  viewOfString,
} from '../../store/types/string/string.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { integerArg, isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { family, READS, READS_AND_UPDATES } from '../kit/family.js';
import { logResult } from '../kit/log-result.js';
import { asString, findString, read, storeResult } from '../kit/lookup.js';
import { editable, fromStart, longestString, spanArgs } from '../kit/strings.js';
import { combine, isOperator, isSetOperator } from './operators.js';

const BAD_OFFSET = error('bit offset is not an integer or out of range');
const BAD_BIT = error('bit is not an integer or out of range');
/** A search reads this much at a time, so that an early hit in a long string is cheap. */
const SEARCH_BYTES = 16 * 1024;

/** The offset is in units of `width` bits. It stays below 2^32, so unsigned shifts work on it. */
export function bitOffsetArg(client: Client, arg: Bytes, width = 1): number {
  const offset = integerArg(arg, BAD_OFFSET) * width;
  if (offset < 0 || offset >= longestString(client) * 8) throw BAD_OFFSET;
  return offset;
}

const maskOf = (offset: number): number => 0x80 >>> (offset & 7);
const bitAt = (value: AnyString, offset: number): number =>
  byteOfString(value, offset >>> 3) & maskOf(offset) ? 1 : 0;

function setBit(client: Client, args: Bytes[]): number {
  const offset = bitOffsetArg(client, args[2]);
  const bit = rangedIntegerArg(args[3], 0, 1, BAD_BIT);
  const end = (offset >>> 3) + 1;
  const value = editable(client, args[1], findString(client, args[1]) ?? '', end);
  const hasGrown = value.extend(end);
  const old = bitAt(value, offset);
  if (old !== bit) value.setByte(offset >>> 3, value.byteAt(offset >>> 3) ^ maskOf(offset));
  if (old !== bit || hasGrown) client.changed(args[1], 'string', 'setbit', 1);
  return old;
}

function getBit(client: Client, args: Bytes[]): number {
  const offset = bitOffsetArg(client, args[2]);
  return bitAt(findString(client, args[1]) ?? '', offset);
}

/** The bits in one unit of a range. */
function unitArg(arg: Bytes | undefined): number {
  if (arg === undefined || isKeyword(arg, 'byte')) return 8;
  if (isKeyword(arg, 'bit')) return 1;
  throw SYNTAX_ERROR;
}

/** The first bit of an inclusive range of units, and the bit after its last. */
function bitRange(value: AnyString, start: number, end: number, unitBits: number): [from: number, to: number] {
  const length = (lengthOfString(value) * 8) / unitBits;
  return [fromStart(start, length) * unitBits, Math.min(fromStart(end, length) + 1, length) * unitBits];
}

/** Each nibble becomes the count of its own ones. */
function onesByNibble(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  return (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
}

const sumOfNibbles = (nibbles: number): number =>
  Math.imul((nibbles & 0x0f0f0f0f) + ((nibbles >>> 4) & 0x0f0f0f0f), 0x01010101) >>> 24;

const onesOfWord = (word: number): number => sumOfNibbles(onesByNibble(word));

const wordsOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function onesOf(bytes: Uint8Array): number {
  const words = wordsOf(bytes);
  const { length } = bytes;
  let ones = 0;
  let at = 0;
  // A nibble has room for the counts of three words.
  for (; at + 12 <= length; at += 12) {
    const firstTwo = (onesByNibble(words.getInt32(at, true)) + onesByNibble(words.getInt32(at + 4, true))) | 0;
    ones += sumOfNibbles((firstTwo + onesByNibble(words.getInt32(at + 8, true))) | 0);
  }
  for (; at < length; at++) ones += onesOfWord(bytes[at]);
  return ones;
}

function countBits(client: Client, args: Bytes[]): number {
  if (args.length === 2) return onesOf(viewOfString(findString(client, args[1]) ?? ''));
  const { bitRangeReadFirst, bitCountToEnd } = client.engine.compat;
  const early = bitRangeReadFirst ? undefined : findString(client, args[1]);
  if (!bitRangeReadFirst && early === undefined) return 0;
  if (args.length > 5 || (args.length === 3 && !bitCountToEnd)) throw SYNTAX_ERROR;
  const { start, end, isBackwards } = spanArgs(args[2], args[3] ?? '-1');
  if (isBackwards && !bitRangeReadFirst) return 0;
  const unitBits = unitArg(args[4]);
  const value = early ?? findString(client, args[1]);
  if (value === undefined || isBackwards) return 0;
  const [from, to] = bitRange(value, start, end, unitBits);
  if (from >= to) return 0;
  const bytes = viewOfString(value, from >>> 3, Math.ceil(to / 8));
  const before = bytes[0] >>> (8 - (from & 7));
  const after = bytes[bytes.length - 1] & ((1 << (-to & 7)) - 1);
  return onesOf(bytes) - onesOfWord(before) - onesOfWord(after);
}

/** The first byte from `start` on that is not `filler`, or else `end`. */
function skipBytes(value: AnyString, start: number, end: number, filler: number): number {
  const fillerWord = filler === 0 ? 0 : -1;
  for (let base = start; base < end; base += SEARCH_BYTES) {
    const bytes = viewOfString(value, base, Math.min(end, base + SEARCH_BYTES));
    const words = wordsOf(bytes);
    let at = 0;
    while (at + 4 <= bytes.length && words.getInt32(at, true) === fillerWord) at += 4;
    for (; at < bytes.length; at++) if (bytes[at] !== filler) return base + at;
  }
  return end;
}

function findBit(client: Client, args: Bytes[]): number {
  const bit = integerArg(args[2]);
  if (bit !== 0 && bit !== 1) throw error('The bit argument must be 1 or 0.');
  const { bitRangeReadFirst } = client.engine.compat;
  const whenMissing = bit === 1 ? -1 : 0;
  const early = bitRangeReadFirst ? undefined : findString(client, args[1]);
  if (!bitRangeReadFirst && early === undefined) return whenMissing;
  if (args.length > 6) throw SYNTAX_ERROR;
  const start = integerArg(args[3] ?? '0');
  const unitBits = unitArg(args[5]);
  const end = integerArg(args[4] ?? '-1');
  const value = early ?? findString(client, args[1]);
  if (value === undefined) return whenMissing;
  const [from, to] = bitRange(value, start, end, unitBits);
  for (let offset = from; offset < to; offset++) {
    if ((offset & 7) === 0) offset = 8 * skipBytes(value, offset >>> 3, Math.ceil(to / 8), bit === 1 ? 0 : 255);
    if (offset < to && bitAt(value, offset) === bit) return offset;
  }
  // With no end given, the string counts as followed by zeros.
  return bit === 0 && args.length < 5 && from < to ? to : -1;
}

function bitOperation(client: Client, args: Bytes[]): number {
  const name = lowerAscii(args[1]);
  if (!isOperator(name) || (isSetOperator(name) && !client.knows('bitSetOperators'))) throw SYNTAX_ERROR;
  if (isSetOperator(name) && name !== 'one' && args.length < 5) {
    throw error(`BITOP ${name.toUpperCase()} must be called with at least two source keys.`);
  }
  if (name === 'not' && args.length !== 4) throw error('BITOP NOT must be called with a single source key.');
  const sources = args.slice(3).map((key) => asString(read(client, key)) ?? '');
  const length = sources.reduce<number>((longest, source) => Math.max(longest, lengthOfString(source)), 0);
  requireRoomToStore(client, (isSetOperator(name) ? 4 : 2) * length);
  const result = combine(name, sources, length);
  const size = storeResult(client, args[2], StringValue.within(result), 'string', 'set', 1);
  if (isSetOperator(name)) logResult(client, args[2]);
  return size;
}

export const bitmapCommands: readonly CommandDeclaration[] = family('bitmap', [
  { name: 'setbit', arity: 4, flags: 'write denyoom quick', keys: READS_AND_UPDATES, run: setBit },
  { name: 'getbit', arity: 3, flags: 'readonly fast', keys: READS, run: getBit },
  { name: 'bitcount', arity: -2, flags: 'readonly', keys: READS, run: countBits },
  { name: 'bitpos', arity: -3, flags: 'readonly', keys: READS, run: findBit },
  {
    name: 'bitop',
    arity: -4,
    flags: 'write denyoom',
    keys: [keyAt(2, 'OW update'), keyRange(3, -1, 'RO access')],
    run: bitOperation,
  },
]);
