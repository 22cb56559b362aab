import type { Client } from '../../engine/client.js';
import { NOT_A_FLOAT, NOT_AN_INTEGER, SYNTAX_ERROR } from '../../engine/errors.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, intern, lowerAscii } from '../../support/bytes.js';
import { parseDouble } from '../../support/float-text.js';
import { INT64_MAX, type Int64, parseInt64 } from '../../support/integers.js';
import { type LongDouble, parseLongDouble, toMilliseconds } from '../../support/long-double.js';

// Each of these throws its error reply, so a handler reads its arguments first and writes afterwards.

export function int64Arg(arg: Bytes, failure: ErrorReply = NOT_AN_INTEGER): Int64 {
  const value = parseInt64(arg);
  if (value === undefined) throw failure;
  return value;
}

/** For counts and indexes, where rounding beyond 2^53 changes nothing. */
export function integerArg(arg: Bytes, failure?: ErrorReply): number {
  return Number(int64Arg(arg, failure));
}

/** `failure`, if given, is also the error for an argument that is no integer. */
export function rangedIntegerArg(arg: Bytes, min: Int64, max: Int64 = INT64_MAX, failure?: ErrorReply): number {
  const value = int64Arg(arg, failure);
  if (value < min || value > max) throw failure ?? error(`value is out of range, value must between ${min} and ${max}`);
  return Number(value);
}

export const int32Arg = (arg: Bytes, failure?: ErrorReply): number =>
  rangedIntegerArg(arg, -(2 ** 31), 2 ** 31 - 1, failure);

const NOT_POSITIVE = error('value is out of range, must be positive');

export const nonNegativeArg = (arg: Bytes, failure: ErrorReply = NOT_POSITIVE): number =>
  rangedIntegerArg(arg, 0, INT64_MAX, failure);

export const isRefusedAsHexadecimal = (client: Client, arg: Bytes): boolean =>
  client.engine.compat.decimalDoubles && !client.isTrusted && /x/i.test(arg);

/** Refuses NaN, and digits that overflow to infinity or underflow to zero. */
export function doubleArg(client: Client, arg: Bytes, failure: ErrorReply = NOT_A_FLOAT): number {
  const value = parseDouble(arg);
  if (value === undefined || Number.isNaN(value) || isRefusedAsHexadecimal(client, arg)) throw failure;
  if (!Number.isFinite(value) && !/inf/i.test(arg)) throw failure;
  if (value === 0 && arg.length > 1 && /^[^ep]*[1-9]/i.test(arg)) throw failure;
  return value;
}

export function longDoubleArg(arg: Bytes, failure: ErrorReply = NOT_A_FLOAT): LongDouble {
  const value = parseLongDouble(arg);
  if (value === undefined) throw failure;
  return value;
}

/** A blocking command's timeout in seconds, as milliseconds. 0 waits for ever, and so does a time too far off to count. */
export function timeoutArg(arg: Bytes, { engine, nowMs }: Client): number {
  const timeoutMs = toMilliseconds(longDoubleArg(arg, error('timeout is not a float or out of range')));
  // A time past 64 bits has become the lowest integer.
  const isTooFar = timeoutMs === -(2 ** 63) ? arg[0] !== '-' : timeoutMs + nowMs >= 2 ** 63;
  if (isTooFar && engine.compat.boundedTimeouts) throw error('timeout is out of range');
  if (timeoutMs < 0) throw error('timeout is negative');
  return timeoutMs > 0 && timeoutMs + nowMs <= Number.MAX_SAFE_INTEGER ? timeoutMs : 0;
}

const LONGEST_KEYWORD = 16;
const FIRST_LETTER = 65;
const keywords: string[] = new Array(256).fill('');

/** In lower case. A word that comes again is the same interned string, which compares and hashes at no cost. */
export function keywordOf(arg: Bytes): string {
  const { length } = arg;
  if (length < 2 || length > LONGEST_KEYWORD || arg.charCodeAt(0) < FIRST_LETTER) return lowerAscii(arg);
  const slot =
    ((arg.charCodeAt(0) & 31) * 37 + (arg.charCodeAt(1) & 31) * 7 + (arg.charCodeAt(length - 1) & 31) + length * 61) &
    255;
  if (!isKeyword(arg, keywords[slot])) keywords[slot] = intern(lowerAscii(arg));
  return keywords[slot];
}

export const isFlushMode = (arg: Bytes): boolean => isKeyword(arg, 'sync') || isKeyword(arg, 'async');

export function isKeyword(arg: Bytes, lowerCaseKeyword: string): boolean {
  if (arg.length !== lowerCaseKeyword.length) return false;
  for (let at = 0; at < arg.length; at++) {
    const code = arg.charCodeAt(at);
    if ((code >= 65 && code <= 90 ? code + 32 : code) !== lowerCaseKeyword.charCodeAt(at)) return false;
  }
  return true;
}

/** Reads options from left to right. Reading past the end is a syntax error. */
export class ArgumentCursor {
  constructor(
    private readonly args: readonly Bytes[],
    public position: number,
  ) {}

  get remaining(): number {
    return this.args.length - this.position;
  }

  next(): Bytes {
    if (this.position >= this.args.length) throw SYNTAX_ERROR;
    return this.args[this.position++];
  }

  /** The next argument, in lower case. */
  keyword(): string {
    return keywordOf(this.next());
  }

  /** Moves past the next argument only if it is this keyword. */
  accept(lowerCaseKeyword: string): boolean {
    const isThere = this.remaining > 0 && isKeyword(this.args[this.position], lowerCaseKeyword);
    if (isThere) this.position++;
    return isThere;
  }

  take(count: number = this.remaining): Bytes[] {
    if (count > this.remaining) throw SYNTAX_ERROR;
    this.position += count;
    return this.args.slice(this.position - count, this.position);
  }

  expectEnd(): void {
    if (this.remaining > 0) throw SYNTAX_ERROR;
  }
}
