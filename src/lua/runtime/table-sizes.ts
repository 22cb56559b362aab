import type { LuaTable } from './table.js';
import { chargeTableWork } from './table-work.js';
import type { LuaValue } from './values.js';

// The size of a table's array part in Lua decides which keys a traversal gives first, and which border `#` finds.

const MOST_ARRAY_BITS = 26;
export const MOST_ARRAY_ITEMS = 2 ** MOST_ARRAY_BITS;
const LARGEST_PROBED_KEY = 2 ** 31 - 1;

const bitsFor = (count: number): number => 32 - Math.clz32(count - 1);

export const powerOfTwoFrom = (count: number): number => (count <= 1 ? count : 1 << bitsFor(count));

export const isItemKey = (key: LuaValue): key is number => typeof key === 'number' && (key | 0) === key && key > 0;

/** The room that a constructor makes for its items. Lua keeps four binary digits of the count, rounded up. */
export function roomForItems(count: number): number {
  const unit = 2 ** Math.max(28 - Math.clz32(count), 0);
  return Math.ceil(count / unit) * unit;
}

/** For each number of bits, the keys that need just so many. */
const keyCounts = new Int32Array(32);

/** The largest power of two that would be more than half full, once the table has `newKey` too. */
export function fittingArraySize({ array, keys, values, isSequence }: LuaTable, newKey: LuaValue): number {
  let total = 0;
  keyCounts.fill(0);
  const denseCount = isSequence ? array.length : 0;
  for (let at = denseCount; at < array.length; at++) {
    if (array[at] === undefined) continue;
    keyCounts[bitsFor(at + 1)]++;
    total++;
  }
  for (let slot = 0; slot <= keys.length; slot++) {
    const key = slot === keys.length ? newKey : keys[slot];
    if (!isItemKey(key) || (slot < keys.length && values[slot] === undefined)) continue;
    keyCounts[bitsFor(key)]++;
    total++;
  }
  let fitting = 0;
  for (let bits = 0, count = 0; bits <= MOST_ARRAY_BITS && 1 << bits < (denseCount + total) * 2; bits++) {
    const size = 1 << bits;
    count += keyCounts[bits];
    if ((count + Math.min(denseCount, size)) * 2 > size) fitting = size;
  }
  return fitting;
}

/** Bisects within the array part if that ends in nil, and else beyond it, after doubling up to a nil. */
export function findBorder(table: LuaTable, arraySize: number): number {
  let low = 0;
  let high = arraySize;
  if (high === 0 || table.getItem(high) !== undefined) {
    low = high++;
    while (table.getItem(high) !== undefined) {
      low = high;
      high *= 2;
      if (high > LARGEST_PROBED_KEY) return firstBorder(table);
    }
  }
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (table.getItem(middle) === undefined) high = middle;
    else low = middle;
  }
  return low;
}

function firstBorder(table: LuaTable): number {
  let count = 0;
  while (table.getItem(count + 1) !== undefined) count++;
  chargeTableWork(count);
  return count;
}
