import {
  type Arguments,
  argumentAt,
  checkFunction,
  checkInt,
  checkTable,
  LibraryError,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  LuaTable,
  type LuaValue,
  optionalInt,
  optionalString,
  runSteps,
  type Steps,
  toText,
  typeName,
} from '../native.js';
import { advanceFrom } from '../runtime/access.js';
import { checkWritable } from './base.js';
import { sort } from './table-sort.js';
import { lastItemKey } from './table-walk.js';

/** What `concat` holds for an item that is a number, once it is text. */
const BYTES_PER_PART = 32;

export function createTableLibrary(vm: LuaState): LuaTable {
  return LuaTable.fromFields({
    concat: (...args: LuaValue[]) => concat(vm, args),
    insert: (...args: LuaValue[]) => insert(vm, args),
    remove: (...args: LuaValue[]) => remove(vm, args),
    sort: (...args: LuaValue[]) => {
      const table = checkTable(args, 1);
      return runSteps(vm, sort(vm, table, argumentAt(args, 2) === undefined ? undefined : checkFunction(args, 2)));
    },
    getn: (...args: LuaValue[]) => checkTable(args, 1).length(),
    setn: (...args: LuaValue[]) => {
      checkTable(args, 1);
      throw new LibraryError("'setn' is obsolete");
    },
    maxn: (...args: LuaValue[]) => largestKey(vm, checkTable(args, 1)),
    foreach: (...args: LuaValue[]) => {
      const table = checkTable(args, 1);
      return runSteps(vm, visit(vm, entriesOf(vm, table), checkFunction(args, 2)));
    },
    foreachi: (...args: LuaValue[]) => {
      const table = checkTable(args, 1);
      return runSteps(vm, visit(vm, itemsOf(table), checkFunction(args, 2)));
    },
  });
}

function concat(vm: LuaState, args: Arguments): LuaResult {
  const separator = optionalString(args, 2, '');
  const table = checkTable(args, 1);
  const first = optionalInt(args, 3, 1);
  const last = optionalInt(args, 4, table.length());
  vm.allocate(Math.max(Math.min(last - first, table.slotCount), 0) * BYTES_PER_PART);
  const parts: string[] = [];
  let size = 0;
  for (let key = first; key <= last; key++) {
    const value = table.getItem(key);
    const part = toText(value);
    if (part === undefined) {
      throw new LibraryError(`invalid value (${typeName(value)}) at index ${key} in table for 'concat'`);
    }
    parts.push(part);
    size += key < last ? part.length + separator.length : part.length;
  }
  vm.allocate(size);
  return parts.join(separator);
}

function insert(vm: LuaState, args: Arguments): LuaResult {
  const table = checkTable(args, 1);
  if (args.length !== 2 && args.length !== 3) throw new LibraryError("wrong number of arguments to 'insert'");
  const end = table.length() + 1;
  const position = args.length === 2 ? end : checkInt(args, 2);
  const value = args[args.length - 1];
  checkWritable(table);
  if (position >= end) table.setItem(position, value);
  else if (table.isSequence && position >= 1 && value !== undefined) {
    vm.burn((end - position) >> 3);
    table.insertItem(position, value);
  } else return runSteps(vm, shiftItems(vm, table, end, position, value, []));
  return vm.none();
}

function remove(vm: LuaState, args: Arguments): LuaResult {
  const table = checkTable(args, 1);
  const last = table.length();
  const position = optionalInt(args, 2, last);
  if (position < 1 || position > last) return vm.none();
  if (!table.isSequence)
    return runSteps(vm, shiftItems(vm, table, position, last, undefined, [table.getItem(position)]));
  vm.burn((last - position) >> 3);
  return table.removeItem(position);
}

/** Fills the key `gap` from its neighbour, and so on up to `end`, which gets `value`. The way may be billions long. */
function* shiftItems(
  vm: LuaState,
  table: LuaTable,
  gap: number,
  end: number,
  value: LuaValue,
  results: LuaValue[],
): Steps {
  const step = Math.sign(end - gap);
  for (let key = gap; key !== end; key += step) {
    table.setItem(key, table.getItem(key + step));
    if (vm.mustYield(1)) yield;
  }
  table.setItem(end, value);
  return vm.many(results);
}

function largestKey(vm: LuaState, table: LuaTable): number {
  const { array, keys, values } = table;
  let largest = lastItemKey(array);
  vm.burn((array.length - largest) >> 3);
  keys.forEach((key, slot) => {
    if (typeof key === 'number' && key > largest && values[slot] !== undefined) largest = key;
  });
  vm.burn(keys.length >> 3);
  return largest;
}

type Entries = Iterable<[LuaValue, LuaValue]>;

function* entriesOf(vm: LuaState, table: LuaTable): Entries {
  const { site } = vm;
  for (let cursor = table.advance(0); cursor !== 0; ) {
    const key = table.keyAt(cursor);
    yield [key, table.valueAt(cursor)];
    cursor = advanceFrom(table, cursor, key, site);
  }
}

function* itemsOf(table: LuaTable): Entries {
  const count = table.length();
  for (let key = 1; key <= count; key++) yield [key, table.getItem(key)];
}

/** Stops at the first entry for which the visitor gives anything but nil. */
function* visit(vm: LuaState, entries: Entries, visitor: LuaFunction): Steps {
  for (const [key, value] of entries) {
    let result = vm.callback(visitor, key, value);
    if (result === null) result = yield;
    if (result !== undefined) return result;
    if (vm.mustYield(1)) yield;
  }
  return vm.none();
}
