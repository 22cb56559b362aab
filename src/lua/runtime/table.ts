import { LuaError, OUT_OF_MEMORY } from './errors.js';
import { KeyIndex } from './key-index.js';
import { findBorder, isItemKey, MOST_TRACKED_SLOTS, powerOfTwoFrom, TableSizes } from './table-sizes.js';
import type { LuaValue } from './values.js';

/** Up to this many keys are scanned, which is quicker than a Map and costs nothing to set up. */
const MOST_SCANNED_KEYS = 8;
/** Both stay under the sizes at which V8 gives up on an array or a Map. */
const MOST_ARRAY_ITEMS = 2 ** 26;
const MOST_KEYS = 2 ** 24 - 1;

/** Bounds the work of one store, which a queue that keeps running empty would otherwise repeat. */
const WIDEST_FILLED_GAP = 32;

const NO_KEYS: LuaValue[] = [];

/**
 * A Lua table. Every method is raw: metatables and `isReadonly` are the caller's concern.
 * Read `array`, `keys` and `values` freely, and write through the methods.
 */
export class LuaTable {
  /** The values of the keys 1, 2, 3... It may have holes, but never ends in one. */
  array: LuaValue[];
  /** All other keys, oldest first. A slot whose value is nil is vacant. */
  keys: LuaValue[];
  values: LuaValue[];
  metatable: LuaTable | undefined = undefined;
  isReadonly = false;
  /** Tables from one constructor share their `keys` until one of them gains a key. */
  private ownsKeys = false;
  private index: KeyIndex | undefined = undefined;
  /** Set for good once the positive integer keys may be anything but 1 to n. */
  private mayHaveHoles = false;
  /** The most items that the array part is known to have had room for. */
  private reach: number;
  private sizes: TableSizes | undefined = undefined;

  /** Adopts the arrays, which must hold no nil. `keys` is never written, and holds distinct strings. */
  constructor(array: LuaValue[] = [], keys: LuaValue[] = NO_KEYS, values: LuaValue[] = NO_KEYS) {
    this.array = array;
    this.keys = keys;
    this.values = values;
    this.reach = array.length;
  }

  /** Adopts a list that may hold nils, as `{...}` does. */
  static fromList(items: LuaValue[], keys?: LuaValue[], values?: LuaValue[]): LuaTable {
    const table = new LuaTable(items, keys, values);
    for (let at = 0; at < items.length; at++) if (items[at] === undefined) table.expectHoles();
    table.trim();
    return table;
  }

  /** A table with the given string keys. */
  static fromFields(fields: Readonly<Record<string, LuaValue>>): LuaTable {
    return new LuaTable([], Object.keys(fields), Object.values(fields));
  }

  /** Whether `array` is known to hold no nil, so that its length is `#`. */
  get isSequence(): boolean {
    return !this.mayHaveHoles;
  }

  /** What a traversal has to pass, vacant slots included. */
  get slotCount(): number {
    return this.array.length + this.keys.length;
  }

  get(key: LuaValue): LuaValue {
    return typeof key === 'number' ? this.getItem(key) : this.getField(key);
  }

  getItem(key: number): LuaValue {
    const { array } = this;
    return (key | 0) === key && key > 0 && key <= array.length ? array[key - 1] : this.getField(key);
  }

  /** The value of a key that is not in the array part, such as any string. */
  getField(key: LuaValue): LuaValue {
    const slot = this.slotOf(key);
    return slot < 0 ? undefined : this.values[slot];
  }

  /** The key's position in `keys` and `values`, or -1. It holds until the table gains a key. */
  slotOf(key: LuaValue): number {
    const { keys } = this;
    if (keys.length > MOST_SCANNED_KEYS) return (this.index ?? this.buildIndex()).find(key);
    for (let slot = 0; slot < keys.length; slot++) if (keys[slot] === key) return slot;
    return -1;
  }

  /** The key is neither nil nor NaN. */
  set(key: LuaValue, value: LuaValue): void {
    if (typeof key === 'number') this.setItem(key, value);
    else this.setField(key, value);
  }

  setItem(key: number, value: LuaValue): void {
    const { array } = this;
    if ((key | 0) !== key || key < 1) this.setField(key, value);
    else if (value === undefined) this.clearItem(key);
    else if (key <= array.length) array[key - 1] = value;
    else if (key === array.length + 1 && key <= MOST_ARRAY_ITEMS && this.appendsPlainly()) array.push(value);
    else this.setBeyondEnd(key, value);
  }

  /** Sets a key that does not belong in the array part, such as any string. */
  setField(key: LuaValue, value: LuaValue): void {
    const slot = this.slotOf(key);
    if (slot >= 0) {
      this.values[slot] = value;
      return;
    }
    this.admit(key, value);
    if (value !== undefined) this.addKey(key, value);
  }

  /** Lua's `#`. */
  length(): number {
    return this.mayHaveHoles ? findBorder(this, this.nominalSize()) : this.array.length;
  }

  /** Inserts a value that is not nil into a sequence, at or before its last item. */
  insertItem(key: number, value: LuaValue): void {
    const { array } = this;
    const last = array.length - 1;
    this.setItem(last + 2, array[last]);
    for (let at = last; at >= key; at--) array[at] = array[at - 1];
    array[key - 1] = value;
  }

  /** Takes an item out of a sequence and closes the gap. */
  removeItem(key: number): LuaValue {
    const { array } = this;
    if (key === array.length) return array.pop();
    return key === 1 ? array.shift() : array.splice(key - 1, 1)[0];
  }

  /**
   * The next entry's cursor. A cursor is 0 before the first entry and after the last, the key itself in the array
   * part, and `~slot` among the other keys.
   */
  advance(cursor: number): number {
    const { array, values } = this;
    if (cursor >= 0) for (let at = cursor; at < array.length; at++) if (array[at] !== undefined) return at + 1;
    for (let slot = cursor < 0 ? -cursor : 0; slot < values.length; slot++) {
      if (values[slot] !== undefined) return ~slot;
    }
    return 0;
  }

  keyAt(cursor: number): LuaValue {
    return cursor > 0 ? cursor : this.keys[~cursor];
  }

  valueAt(cursor: number): LuaValue {
    return cursor > 0 ? this.array[cursor - 1] : this.values[~cursor];
  }

  /** The cursor of a key that is in the table, or was cleared during a traversal. */
  cursorOf(key: LuaValue): number | undefined {
    if (isItemKey(key) && key <= this.array.length) return key;
    const slot = this.slotOf(key);
    if (slot >= 0) return ~slot;
    return isItemKey(key) && key <= Math.max(this.reach, this.nominalSize()) ? key : undefined;
  }

  /** Tells a table that a constructor has just filled how many items and keyed fields Lua made room for. */
  assumeSizes(itemCount: number, keyedCount: number): void {
    if (this.sizes !== undefined) this.sizes = new TableSizes(itemCount, keyedCount);
  }

  /** Makes this table, its metatable and every table inside them read-only. */
  freeze(): this {
    if (this.isReadonly) return this;
    this.isReadonly = true;
    for (const value of [this.metatable, ...this.values]) if (value instanceof LuaTable) value.freeze();
    return this;
  }

  /** The size that the array part would have in Lua. */
  private nominalSize(): number {
    if (this.sizes !== undefined) return this.sizes.arraySize;
    return this.array.length <= this.reach ? this.reach : powerOfTwoFrom(this.array.length);
  }

  private expectHoles(): void {
    if (this.mayHaveHoles) return;
    this.mayHaveHoles = true;
    if (this.slotCount <= MOST_TRACKED_SLOTS) this.sizes = new TableSizes(this.nominalSize(), this.keys.length);
  }

  private appendsPlainly(): boolean {
    return !this.mayHaveHoles || (this.sizes === undefined && this.keys.length === 0);
  }

  private admit(key: LuaValue, value: LuaValue): void {
    if (this.sizes === undefined || this.sizes.admit(this, key, value)) return;
    this.sizes = undefined;
    // Storing nil must leave a traversal's slots where they are.
    if (value !== undefined) this.dropVacantSlots();
  }

  private clearItem(key: number): void {
    const { array } = this;
    if (key < array.length || (key > array.length && this.slotCount <= MOST_TRACKED_SLOTS)) this.expectHoles();
    if (key > array.length) this.setField(key, undefined);
    else {
      this.reach = Math.max(this.reach, this.nominalSize(), array.length);
      array[key - 1] = undefined;
      this.trim();
    }
  }

  private trim(): void {
    const { array } = this;
    while (array.length > 0 && array[array.length - 1] === undefined) array.pop();
  }

  /** Moves the keys that now continue the array part into it. */
  private pullFollowers(): void {
    const { array } = this;
    while (array.length < MOST_ARRAY_ITEMS) {
      const value = this.takeKey(array.length + 1);
      if (value === undefined) return;
      array.push(value);
    }
  }

  private takeKey(key: number): LuaValue {
    const slot = this.slotOf(key);
    if (slot < 0) return undefined;
    const value = this.values[slot];
    this.index?.forget(key);
    this.keys[slot] = undefined;
    this.values[slot] = undefined;
    return value;
  }

  /** A key past a short gap joins the array part if it would be there in Lua. */
  private setBeyondEnd(key: number, value: LuaValue): void {
    const { array } = this;
    const gap = key - array.length - 1;
    this.expectHoles();
    const slot = this.slotOf(key);
    if (slot < 0) this.admit(key, value);
    if (key <= MOST_ARRAY_ITEMS && (gap === 0 || (gap <= WIDEST_FILLED_GAP && key <= this.nominalSize()))) {
      while (array.length + 1 < key) array.push(this.takeKey(array.length + 1));
      if (slot >= 0) this.takeKey(key);
      array.push(value);
      this.pullFollowers();
    } else if (slot >= 0) this.values[slot] = value;
    else {
      this.addKey(key, value);
      const count = this.keys.length;
      if (count > MOST_TRACKED_SLOTS && (count & (count - 1)) === 0) this.absorbDenseKeys();
    }
  }

  /** Moves all positive integer keys to the array part if they would fill a quarter of what they add to it. */
  private absorbDenseKeys(): void {
    const { array, keys, values } = this;
    let count = 0;
    let largest = 0;
    keys.forEach((key, slot) => {
      if (!isItemKey(key) || values[slot] === undefined) return;
      count++;
      largest = Math.max(largest, key);
    });
    if (largest > MOST_ARRAY_ITEMS || largest - array.length > count * 4) return;
    while (array.length < largest) array.push(undefined);
    keys.forEach((key, slot) => {
      if (!isItemKey(key) || key > largest) return;
      array[key - 1] = values[slot];
      values[slot] = undefined;
    });
    this.compact();
  }

  private addKey(key: LuaValue, value: LuaValue): void {
    const count = this.keys.length;
    if (count === 0) {
      this.keys = [key];
      this.values = [value];
      this.ownsKeys = true;
      return;
    }
    if (!this.ownsKeys) {
      this.keys = this.keys.slice();
      this.index = undefined;
      this.ownsKeys = true;
    }
    if (count >= MOST_SCANNED_KEYS && ((count & (count - 1)) === 0 || count === MOST_KEYS)) this.dropVacantSlots();
    this.index?.add(key, this.keys.length);
    this.keys.push(key);
    this.values.push(value);
  }

  /** Runs when the slots reach a power of two, and acts only if that frees half of them, so its cost is amortised. */
  private dropVacantSlots(): void {
    const { keys, values } = this;
    let used = 0;
    for (let slot = 0; slot < values.length; slot++) if (values[slot] !== undefined) used++;
    if (used * 2 <= keys.length) this.compact();
    else if (keys.length === MOST_KEYS) throw new LuaError(OUT_OF_MEMORY);
  }

  private compact(): void {
    const { keys, values } = this;
    this.keys = keys.filter((_, slot) => values[slot] !== undefined);
    this.values = values.filter((value) => value !== undefined);
    this.index = undefined;
  }

  private buildIndex(): KeyIndex {
    this.index = new KeyIndex(this.keys);
    return this.index;
  }
}
