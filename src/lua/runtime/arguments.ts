import type { Bytes } from '../../support/bytes.js';
import { castToLong } from '../../support/casts.js';
import { ArgumentError } from './errors.js';
import { LuaTable } from './table.js';
import { cString, type LuaFunction, type LuaValue, toNumber, toText, typeName } from './values.js';

/** Positions count from 1, as error messages do. */
export type Arguments = readonly LuaValue[];

/** The argument, or nil if there are too few. V8 is slower once code has read past the end of an array. */
export function argumentAt(args: Arguments, position: number): LuaValue {
  return position <= args.length ? args[position - 1] : undefined;
}

function wrongType(args: Arguments, position: number, expected: string): ArgumentError {
  const actual = position > args.length ? 'no value' : typeName(args[position - 1]);
  return new ArgumentError(position, `${expected} expected, got ${actual}`);
}

export function checkAny(args: Arguments, position: number): LuaValue {
  if (position > args.length) throw new ArgumentError(position, 'value expected');
  return args[position - 1];
}

export function checkNumber(args: Arguments, position: number): number {
  const value = toNumber(argumentAt(args, position));
  if (value === undefined) throw wrongType(args, position, 'number');
  return value;
}

/** Cut toward zero. What 64 bits cannot hold becomes -2^63. */
export function checkInteger(args: Arguments, position: number): number {
  return castToLong(checkNumber(args, position));
}

/** The low 32 bits of `checkInteger`: C's `int`. */
export function checkInt(args: Arguments, position: number): number {
  return checkInteger(args, position) | 0;
}

export function checkString(args: Arguments, position: number): Bytes {
  const value = toText(argumentAt(args, position));
  if (value === undefined) throw wrongType(args, position, 'string');
  return value;
}

export function checkTable(args: Arguments, position: number): LuaTable {
  const value = argumentAt(args, position);
  if (!(value instanceof LuaTable)) throw wrongType(args, position, 'table');
  return value;
}

export function checkFunction(args: Arguments, position: number): LuaFunction {
  const value = argumentAt(args, position);
  if (typeof value !== 'function') throw wrongType(args, position, 'function');
  return value;
}

export function checkOption<Option extends string>(
  args: Arguments,
  position: number,
  options: readonly Option[],
  fallback?: Option,
): Option {
  const name = cString(fallback === undefined ? checkString(args, position) : optionalString(args, position, fallback));
  const option = options.find((candidate) => candidate === name);
  if (option === undefined) throw new ArgumentError(position, `invalid option '${name}'`);
  return option;
}

export function optionalInteger(args: Arguments, position: number, fallback: number): number {
  return argumentAt(args, position) === undefined ? fallback : checkInteger(args, position);
}

export function optionalInt(args: Arguments, position: number, fallback: number): number {
  return argumentAt(args, position) === undefined ? fallback : checkInt(args, position);
}

export function optionalString(args: Arguments, position: number, fallback: Bytes): Bytes {
  return argumentAt(args, position) === undefined ? fallback : checkString(args, position);
}
