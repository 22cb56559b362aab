import { LuaTable } from './table.js';
import type { LuaValue } from './values.js';

/** Lua stores a constructor's keyed fields at once, and its items in batches, which overwrite them. */
const ITEMS_PER_BATCH = 50;
const ARG_KEYS = ['n'];

/** What the source of a constructor says. */
export interface ConstructorPlan {
  /** Which entries come with a key first. */
  readonly isKeyed: readonly boolean[];
  readonly arraySize: number;
  readonly nodeCount: number;
}

/** Builds a table from a constructor's keys and values in source order. */
export function mixedTable({ isKeyed, arraySize, nodeCount }: ConstructorPlan, flat: readonly LuaValue[]): LuaTable {
  const table = new LuaTable([], undefined, undefined, arraySize, nodeCount);
  const items: LuaValue[] = [];
  let storedCount = 0;
  const storeItems = (): void => {
    for (; storedCount < items.length; storedCount++) table.setItem(storedCount + 1, items[storedCount]);
  };
  for (let at = 0, entry = 0; at < flat.length; at++, entry++) {
    if (entry < isKeyed.length && isKeyed[entry]) table.set(flat[at], flat[++at]);
    else if (items.push(flat[at]) % ITEMS_PER_BATCH === 0 && items.length <= arraySize) storeItems();
  }
  if (items.length > arraySize) table.widenArrayPart(items.length);
  storeItems();
  return table;
}

/** Adopts a list that may hold nils, as if its values were stored one by one in an empty table. */
export function tableOfStores(items: LuaValue[]): LuaTable {
  if (!items.includes(undefined)) return new LuaTable(items);
  const table = new LuaTable();
  for (let at = 0; at < items.length; at++) table.setItem(at + 1, items[at]);
  return table;
}

/** Lua 5.0's `arg`. */
export function argTable(values: readonly LuaValue[]): LuaTable {
  return LuaTable.fromList(values.slice(), 0, ARG_KEYS, [values.length]);
}
