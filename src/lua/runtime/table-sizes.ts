import type { LuaTable } from './table.js';
import type { LuaValue } from './values.js';

// Among holes, `#` may give any border, and which one Lua gives follows from the size of its table's array part.
// Scripts do come to rely on that, so a small table with holes keeps track of the sizes that it would have in Lua.

export const MOST_TRACKED_SLOTS = 128;
/** A table that keeps changing is not worth recounting for ever. */
const MOST_TRACKED_RESIZES = 16;
const LARGEST_PROBED_KEY = 2 ** 31;

export const powerOfTwoFrom = (count: number): number => (count <= 1 ? count : 1 << (32 - Math.clz32(count - 1)));

export const isItemKey = (key: LuaValue): key is number => typeof key === 'number' && (key | 0) === key && key > 0;

export class TableSizes {
  private freeSlots: number;
  private resizeCount = 0;

  constructor(
    public arraySize: number,
    otherKeyCount: number,
  ) {
    this.freeSlots = powerOfTwoFrom(otherKeyCount) - otherKeyCount;
  }

  /** Call before storing under a key that the table lacks. False once the table is no longer worth tracking. */
  admit(table: LuaTable, key: LuaValue, value: LuaValue): boolean {
    if (isItemKey(key) && key <= this.arraySize) return true;
    if (table.slotCount > MOST_TRACKED_SLOTS || this.resizeCount > MOST_TRACKED_RESIZES) return false;
    if (this.freeSlots === 0) this.resize(table, key);
    if (value !== undefined && !(isItemKey(key) && key <= this.arraySize)) this.freeSlots--;
    return true;
  }

  /** The array part becomes the largest power of two that would be more than half full. */
  private resize(table: LuaTable, newKey: LuaValue): void {
    const keys = [newKey];
    for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) keys.push(table.keyAt(cursor));
    let arrayCount = 0;
    this.arraySize = 0;
    for (let size = 1; size < keys.length * 2; size *= 2) {
      let count = 0;
      for (const key of keys) if (isItemKey(key) && key <= size) count++;
      if (count * 2 <= size) continue;
      this.arraySize = size;
      arrayCount = count;
    }
    const otherCount = keys.length - arrayCount;
    const isNewKeyInArray = isItemKey(newKey) && newKey <= this.arraySize;
    this.freeSlots = powerOfTwoFrom(otherCount) - otherCount + (isNewKeyInArray ? 0 : 1);
    this.resizeCount++;
  }
}

/** Bisects within the array part if that ends in nil, and else beyond it, after doubling up to a nil. */
export function findBorder(table: LuaTable, arraySize: number): number {
  let low = 0;
  let high = arraySize;
  if (high === 0 || table.getItem(high) !== undefined) {
    low = high++;
    for (; high < LARGEST_PROBED_KEY && table.getItem(high) !== undefined; high *= 2) low = high;
  }
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (table.getItem(middle) === undefined) high = middle;
    else low = middle;
  }
  return low;
}
