import { LuaError, OUT_OF_MEMORY } from './errors.js';
import { KeyIndex } from './key-index.js';
import type { LuaValue } from './values.js';

/** Up to this many keys are scanned, which is quicker than a Map and costs nothing to set up. */
const MOST_SCANNED_KEYS = 8;
/** Both stay under the sizes at which V8 gives up on an array or a Map. */
const MOST_ARRAY_ITEMS = 2 ** 26;
const MOST_KEYS = 2 ** 24 - 1;

/** Bounds the work of one store, which a queue that keeps running empty would otherwise repeat. */
const WIDEST_FILLED_GAP = 32;

const NO_KEYS: LuaValue[] = [];

const powerOfTwoFrom = (count: number): number => (count <= 1 ? count : 1 << (32 - Math.clz32(count - 1)));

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
  private mayHaveHoles = false;
  /** The size that Lua would have given the array part at birth; it decides which border `#` finds among holes. */
  private bornSize: number;
  /** The longest that the array part was before it was trimmed. */
  private reach = 0;

  /** Adopts the arrays, which must hold no nil. `keys` is never written, and holds distinct strings. */
  constructor(array: LuaValue[] = [], keys: LuaValue[] = NO_KEYS, values: LuaValue[] = NO_KEYS) {
    this.array = array;
    this.keys = keys;
    this.values = values;
    this.bornSize = array.length;
  }

  /** Adopts a list that may hold nils, as `{...}` does. */
  static fromList(items: LuaValue[], keys?: LuaValue[], values?: LuaValue[]): LuaTable {
    const table = new LuaTable(items, keys, values);
    for (let at = 0; at < items.length; at++) if (items[at] === undefined) table.mayHaveHoles = true;
    if (table.mayHaveHoles) table.trim();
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
    else if (key <= array.length) {
      array[key - 1] = value;
      if (value === undefined) this.noteHole(key);
    } else if (value === undefined || key > MOST_ARRAY_ITEMS) this.setField(key, value);
    else if (key === array.length + 1) this.append(value);
    else this.setBeyondEnd(key, value);
  }

  /** Sets a key that does not belong in the array part, such as any string. */
  setField(key: LuaValue, value: LuaValue): void {
    const slot = this.slotOf(key);
    if (slot >= 0) this.values[slot] = value;
    else if (value !== undefined) this.addKey(key, value);
  }

  /** Lua's `#`. Among holes it searches as Lua does, over the size that Lua's array part would have. */
  length(): number {
    return this.mayHaveHoles ? this.findBorder() : this.array.length;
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
    const isItem = typeof key === 'number' && (key | 0) === key && key > 0;
    if (isItem && key <= this.array.length) return key;
    const slot = this.slotOf(key);
    if (slot >= 0) return ~slot;
    return isItem && key <= Math.max(this.reach, this.nominalSize()) ? key : undefined;
  }

  /** Makes this table, its metatable and every table inside them read-only. */
  freeze(): this {
    if (this.isReadonly) return this;
    this.isReadonly = true;
    for (const value of [this.metatable, ...this.values]) if (value instanceof LuaTable) value.freeze();
    return this;
  }

  private nominalSize(): number {
    return this.array.length <= this.bornSize ? this.bornSize : powerOfTwoFrom(this.array.length);
  }

  private findBorder(): number {
    const { array } = this;
    let high = this.nominalSize();
    if (high === array.length) return high;
    let low = 0;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (middle > array.length || array[middle - 1] === undefined) high = middle;
      else low = middle;
    }
    return low;
  }

  private noteHole(key: number): void {
    if (key < this.array.length) this.mayHaveHoles = true;
    else this.trim();
  }

  private trim(): void {
    const { array } = this;
    this.reach = Math.max(this.reach, array.length);
    if (this.mayHaveHoles) this.bornSize = this.nominalSize();
    while (array.length > 0 && array[array.length - 1] === undefined) array.pop();
    if (array.length === 0) this.mayHaveHoles = false;
  }

  private append(value: LuaValue): void {
    this.array.push(value);
    if (this.keys.length > 0) this.pullFollowers();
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

  /** A key past a gap joins the array part where Lua would put it there: if it fits, or leaves it over half full. */
  private setBeyondEnd(key: number, value: LuaValue): void {
    const { array } = this;
    const fits = key <= this.nominalSize() || (!this.mayHaveHoles && (array.length + 1) * 2 > powerOfTwoFrom(key));
    if (!fits || key - array.length > WIDEST_FILLED_GAP) {
      this.setField(key, value);
      return;
    }
    this.mayHaveHoles = true;
    while (array.length + 1 < key) array.push(this.takeKey(array.length + 1));
    this.takeKey(key);
    this.append(value);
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
    if (used * 2 > keys.length) {
      if (keys.length === MOST_KEYS) throw new LuaError(OUT_OF_MEMORY);
      return;
    }
    this.keys = keys.filter((_, slot) => values[slot] !== undefined);
    this.values = values.filter((value) => value !== undefined);
    this.index = undefined;
  }

  private buildIndex(): KeyIndex {
    this.index = new KeyIndex(this.keys);
    return this.index;
  }
}
