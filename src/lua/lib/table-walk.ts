import type { LuaTable, LuaValue } from '../native.js';

function countPresent(values: readonly LuaValue[]): number {
  let count = 0;
  for (let at = 0; at < values.length; at++) if (values[at] !== undefined) count++;
  return count;
}

export function entryCount(table: LuaTable): number {
  return (table.isSequence ? table.array.length : countPresent(table.array)) + countPresent(table.values);
}

export function lastItemKey(array: readonly LuaValue[]): number {
  let key = array.length;
  while (key > 0 && array[key - 1] === undefined) key--;
  return key;
}

/** The largest key if all keys are whole numbers from 1 (0 for an empty table), and otherwise -1. */
export function largestIndex({ array, keys, values }: LuaTable): number {
  let largest = lastItemKey(array);
  for (let slot = 0; slot < keys.length; slot++) {
    if (values[slot] === undefined) continue;
    const key = keys[slot];
    if (typeof key !== 'number' || key < 1 || Math.floor(key) !== key) return -1;
    if (key > largest) largest = key;
  }
  return largest;
}

export const AS_MAP = -1;

/** An encoder's place in one table. Walks link to their parents, so nesting never uses the JavaScript stack. */
export class TableWalk {
  key: LuaValue = undefined;
  value: LuaValue = undefined;
  readonly depth: number;
  /** How many values Lua's stack would hold while an entry is being encoded. */
  readonly slots: number;
  /** The last key of a list, or the cursor in a map. */
  private at = 0;

  /** @param listLength Visits the keys from 1 to this, present or not; or with `AS_MAP`, all that are present. */
  constructor(
    readonly parent: TableWalk | undefined,
    private readonly table: LuaTable,
    readonly listLength: number,
  ) {
    this.depth = (parent?.depth ?? 0) + 1;
    this.slots = (parent?.slots ?? 1) + (listLength === AS_MAP ? 2 : 1);
  }

  /** Moves to the next entry; false at the end. */
  next(): boolean {
    const { table, listLength } = this;
    if (listLength !== AS_MAP) {
      if (this.at === listLength) return false;
      this.value = table.getItem(++this.at);
      return true;
    }
    this.at = table.advance(this.at);
    if (this.at === 0) return false;
    this.key = table.keyAt(this.at);
    this.value = table.valueAt(this.at);
    return true;
  }
}

/** The fuel for looking through a table's slots. */
export const fuelToScan = (table: LuaTable): number => (table.array.length + table.keys.length) >> 3;
