import type { Bytes } from '../../support/bytes.js';
import { formatG, parseDouble } from '../../support/float-text.js';
import type { LuaThread } from './coroutine.js';
import { LuaTable } from './table.js';

/** Nil is `undefined`. JavaScript's `null` is never a Lua value. */
export type LuaValue = undefined | boolean | number | Bytes | LuaTable | LuaFunction | LuaThread | LuaUserdata;

/** Exactly one value, or `null` for "ask the state": it then holds a list of results, or the stack is unwinding. */
export type LuaResult = LuaValue | null;

export type LuaFunction = (...args: LuaValue[]) => LuaResult;

export type LuaTypeName = 'nil' | 'boolean' | 'number' | 'string' | 'table' | 'function' | 'thread' | 'userdata';

/** An opaque value, equal only to itself. */
export class LuaUserdata {
  /** @param address What `tostring` shows after "userdata: ". */
  constructor(readonly address: string) {}
}

export const NULL_USERDATA = new LuaUserdata('(nil)');

export function typeName(value: LuaValue): LuaTypeName {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'number') return 'number';
  if (value === undefined) return 'nil';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'function') return 'function';
  if (value instanceof LuaTable) return 'table';
  return value instanceof LuaUserdata ? 'userdata' : 'thread';
}

export function isTruthy(value: LuaValue): boolean {
  return value !== undefined && value !== false;
}

/** Lua's `%.14g`. */
export function numberToText(value: number): Bytes {
  return Number.isInteger(value) && value !== 0 && Math.abs(value) < 1e14 ? `${value}` : formatG(value, 14);
}

export function isSpace(code: number): boolean {
  return code === 32 || (code >= 9 && code <= 13);
}

const LONGEST_EXACT_INTEGER = 15;

export function textToNumber(text: Bytes): number | undefined {
  const { length } = text;
  if (length === 0 || length > LONGEST_EXACT_INTEGER) return paddedTextToNumber(text);
  let value = 0;
  for (let at = 0; at < length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9) return paddedTextToNumber(text);
    value = value * 10 + digit;
  }
  return value;
}

function paddedTextToNumber(text: Bytes): number | undefined {
  let start = 0;
  let end = cString(text).length;
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return parseDouble(text, start, end);
}

/** The text up to its first zero byte, which is all that C's string functions see. */
export function cString(text: Bytes): Bytes {
  const end = text.indexOf('\0');
  return end < 0 ? text : text.slice(0, end);
}

/** A number, or a string that reads as one. */
export function toNumber(value: LuaValue): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? textToNumber(value) : undefined;
}

/** A string, or a number as text. */
export function toText(value: LuaValue): Bytes | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? numberToText(value) : undefined;
}
