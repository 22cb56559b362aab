import {
  ArgumentError,
  type Arguments,
  argumentAt,
  callable,
  checkAny,
  checkInt,
  checkOption,
  checkString,
  checkTable,
  cString,
  LibraryError,
  LuaError,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  LuaTable,
  type LuaValue,
  metamethod,
  optionalInt,
  READONLY_TABLE,
  toNumber,
  typeName,
} from '../native.js';
import { checkKey, INVALID_NEXT_KEY, metatableOf } from '../runtime/access.js';
import { describe } from '../runtime/describe.js';
import { MOST_STACK_SLOTS } from './task.js';

const LARGEST_UNSIGNED = 2n ** 64n - 1n;
const UNSIGNED_NUMERAL = /^[ \t-\r]*([+-]?)([0-9a-z]+)[ \t-\r]*$/i;
const COLLECTOR_OPTIONS = ['stop', 'restart', 'collect', 'count', 'step', 'setpause', 'setstepmul'] as const;

export function checkWritable(table: LuaTable): void {
  if (table.isReadonly) throw new LuaError(READONLY_TABLE);
}

/** The global functions on values and tables. */
export function createBaseFunctions(vm: LuaState): Record<string, LuaFunction> {
  const nextForPairs: LuaFunction = (...args) => next(vm, args);
  const nextItem: LuaFunction = (...args) => {
    const key = (checkInt(args, 2) + 1) | 0;
    const value = checkTable(args, 1).getItem(key);
    return value === undefined ? vm.none() : vm.many([key, value]);
  };
  const usedKilobytes = (): number => (vm.host.usedBytes?.() ?? 0) / 1024;
  const collectorSettings = { setpause: 200, setstepmul: 200 };
  return {
    type: (...args) => typeName(checkAny(args, 1)),
    tostring: (...args) => {
      const value = checkAny(args, 1);
      const handler = metamethod(value, '__tostring');
      return handler === undefined ? describe(vm, value) : vm.callback(callable(handler, vm.site.insideNative), value);
    },
    tonumber: (...args) => {
      const base = optionalInt(args, 2, 10);
      return base === 10 ? toNumber(checkAny(args, 1)) : parseUnsigned(cString(checkString(args, 1)), base);
    },
    next: (...args) => next(vm, args),
    pairs: (...args) => vm.many([nextForPairs, checkTable(args, 1), undefined]),
    ipairs: (...args) => vm.many([nextItem, checkTable(args, 1), 0]),
    select: (...args) => select(vm, args),
    unpack: (...args) => unpack(vm, args),
    rawequal: (...args) => checkAny(args, 1) === checkAny(args, 2),
    rawget: (...args) => checkTable(args, 1).get(checkAny(args, 2)),
    rawset: (...args) => {
      const [table, key, value] = [checkTable(args, 1), checkAny(args, 2), checkAny(args, 3)];
      checkWritable(table);
      checkKey(key, vm.site.insideNative);
      table.set(key, value);
      return table;
    },
    getmetatable: (...args) => {
      const metatable = metatableOf(vm, checkAny(args, 1));
      return metatable?.getField('__metatable') ?? metatable;
    },
    setmetatable: (...args) => setMetatable(args),
    gcinfo: () => Math.floor(usedKilobytes()),
    // The engine's collector takes no orders; scripts get the answers that Lua's would give.
    collectgarbage: (...args) => {
      const option = checkOption(args, 1, COLLECTOR_OPTIONS, 'collect');
      const setting = optionalInt(args, 2, 0);
      if (option === 'count') return usedKilobytes();
      if (option !== 'setpause' && option !== 'setstepmul') return option === 'step' ? true : 0;
      const previous = collectorSettings[option];
      collectorSettings[option] = setting;
      return previous;
    },
  };
}

function next(vm: LuaState, args: Arguments): LuaResult {
  const table = checkTable(args, 1);
  const key = argumentAt(args, 2);
  const from = key === undefined ? 0 : table.cursorOf(key);
  if (from === undefined) throw new LuaError(INVALID_NEXT_KEY);
  const cursor = table.advance(from);
  return cursor === 0 ? undefined : vm.many([table.keyAt(cursor), table.valueAt(cursor)]);
}

function select(vm: LuaState, args: Arguments): LuaResult {
  const selector = argumentAt(args, 1);
  if (typeof selector === 'string' && selector.startsWith('#')) return args.length - 1;
  const position = checkInt(args, 1);
  const start = position < 0 ? args.length + position : position;
  if (start < 1) throw new ArgumentError(1, 'index out of range');
  return vm.many(args.slice(start));
}

function unpack(vm: LuaState, args: Arguments): LuaResult {
  const table = checkTable(args, 1);
  const first = optionalInt(args, 2, 1);
  const last = optionalInt(args, 3, table.length());
  if (first > last) return vm.none();
  const count = last - first + 1;
  if (count + args.length > MOST_STACK_SLOTS) throw new LibraryError('too many results to unpack');
  vm.allocate(count * 8);
  if (first >= 1 && last <= table.array.length) return vm.many(table.array.slice(first - 1, last));
  return vm.many(Array.from({ length: count }, (_, at) => table.getItem(first + at)));
}

function setMetatable(args: Arguments): LuaTable {
  const table = checkTable(args, 1);
  const metatable = argumentAt(args, 2);
  if (args.length < 2 || !(metatable === undefined || metatable instanceof LuaTable)) {
    throw new ArgumentError(2, 'nil or table expected');
  }
  if (metamethod(table, '__metatable') !== undefined) throw new LibraryError('cannot change a protected metatable');
  checkWritable(table);
  table.metatable = metatable;
  return table;
}

/** C's `strtoul`: it stops at 64 bits, and wraps a negative number around. */
function consistsOfDigits(text: string, base: number): boolean {
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const digit = code <= 57 ? code - 48 : (code | 32) - 87;
    if (digit < (code <= 57 ? 0 : 10) || digit >= base) return false;
  }
  return true;
}

function parseUnsigned(text: string, base: number): LuaValue {
  if (base < 2 || base > 36) throw new ArgumentError(2, 'base out of range');
  // Ten digits of any base are exact in a number.
  if (text.length > 0 && text.length <= 10 && consistsOfDigits(text, base)) return Number.parseInt(text, base);
  const [, sign, numeral] = UNSIGNED_NUMERAL.exec(text) ?? [];
  if (numeral === undefined) return undefined;
  let value = 0n;
  for (const character of base === 16 ? numeral.replace(/^0x(?=.)/i, '') : numeral) {
    const digit = Number.parseInt(character, base);
    if (Number.isNaN(digit)) return undefined;
    if (value <= LARGEST_UNSIGNED) value = value * BigInt(base) + BigInt(digit);
  }
  if (value > LARGEST_UNSIGNED) return Number(LARGEST_UNSIGNED);
  return Number(sign === '-' ? BigInt.asUintN(64, -value) : value);
}
