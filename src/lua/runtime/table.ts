import { FatalError, OUT_OF_MEMORY } from './errors.js';
import { HashNodes, hashOf, NO_NODES } from './hash-nodes.js';
import { KeyIndex } from './key-index.js';
import { nodesOfShape } from './shape-nodes.js';
import { findBorder, fittingArraySize, isItemKey, MOST_ARRAY_ITEMS, powerOfTwoFrom } from './table-sizes.js';
import { chargeTableWork } from './table-work.js';
import type { LuaValue } from './values.js';

/** Up to this many keys are scanned, which is quicker than a Map and costs nothing to set up. */
const MOST_SCANNED_KEYS = 8;
/** Stays under the size at which V8 gives up on a Map. */
const MOST_KEYS = 2 ** 24 - 1;

const NO_KEYS: LuaValue[] = [];

/**
 * A Lua table. Every method is raw: metatables and `isReadonly` are the caller's concern.
 * Read `array`, `keys` and `values` freely, and write through the methods.
 */
export class LuaTable {
  /** The start of Lua's array part: the values of the keys 1, 2, 3... Unless `isSequence`, any of them may be nil. */
  array: LuaValue[];
  /** All other keys, in no order that a script can see. A slot whose value is nil is vacant. */
  keys: LuaValue[];
  values: LuaValue[];
  metatable: LuaTable | undefined = undefined;
  isReadonly = false;
  /** Tables from one constructor share their `keys` until one of them gains a key. */
  private ownsKeys = false;
  private index: KeyIndex | undefined = undefined;
  /** Set while the positive integer keys may be anything but those of a full `array`. */
  private mayHaveHoles = false;
  /** The size of the array part in Lua. Keys up to this are never in `keys`. */
  private arraySize: number;
  /**
   * The order of `keys`. It is left open while `keys` lists them as they were added, and no value has become or
   * stopped being nil since. Any other change calls `settle` first.
   */
  private nodes: HashNodes | undefined;
  /** How many nodes there were before the keys whose order is open. */
  private firstNodeCount: number;

  /**
   * Adopts the arrays. `array` holds no nil; `keys` is never written, and holds distinct strings.
   * Without sizes, the table is one that began empty and got these entries one by one.
   */
  constructor(
    array: LuaValue[] = [],
    keys: LuaValue[] = NO_KEYS,
    values: LuaValue[] = NO_KEYS,
    arraySize: number = powerOfTwoFrom(array.length),
    nodeCount = 0,
  ) {
    this.array = array;
    this.keys = keys;
    this.values = values;
    this.arraySize = arraySize;
    this.nodes = keys.length === 0 && nodeCount === 0 ? NO_NODES : undefined;
    this.firstNodeCount = nodeCount;
  }

  /** Adopts a list that may hold nils, as `{...}` does, with room for at least `arraySize` items and for the fields. */
  static fromList(items: LuaValue[], arraySize = 0, keys: LuaValue[] = NO_KEYS, values?: LuaValue[]): LuaTable {
    const table = new LuaTable(items, keys, values, Math.max(arraySize, items.length), powerOfTwoFrom(keys.length));
    table.trim();
    for (let at = 0; at < items.length; at++) if (items[at] === undefined) table.mayHaveHoles = true;
    return table;
  }

  /** A table that began empty and got the given string keys. */
  static fromFields(fields: Readonly<Record<string, LuaValue>>): LuaTable {
    return new LuaTable([], Object.keys(fields), Object.values(fields));
  }

  /** Whether `array` is known to hold no nil and all positive integer keys, so that its length is `#`. */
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

  /** The key's position in `keys` and `values`, or -1. It holds until the next call, or for good once frozen. */
  slotOf(key: LuaValue): number {
    const { keys } = this;
    if (keys.length > MOST_SCANNED_KEYS) return (this.index ?? this.buildIndex()).find(key);
    for (let slot = 0; slot < keys.length; slot++) if (keys[slot] === key) return slot;
    return -1;
  }

  /** The key is neither nil nor NaN. As in Lua, a new key takes a node even if its value is nil. */
  set(key: LuaValue, value: LuaValue): void {
    if (typeof key === 'number') this.setItem(key, value);
    else this.setField(key, value);
  }

  setItem(key: number, value: LuaValue): void {
    const { array } = this;
    if ((key | 0) !== key || key < 1) this.setField(key, value);
    else if (value === undefined) this.reshapeItems(key, value);
    else if (key <= array.length) array[key - 1] = value;
    else if (key === array.length + 1 && this.hasRoomToAppend(key)) array.push(value);
    else this.reshapeItems(key, value);
  }

  /** Sets a key that is no positive integer, such as any string. */
  setField(key: LuaValue, value: LuaValue): void {
    const slot = this.slotOf(key);
    if (slot >= 0 && value !== undefined && this.values[slot] !== undefined) this.values[slot] = value;
    else if (slot < 0 && value !== undefined && this.leavesOrderOpen()) {
      this.addSlot(key, value);
      this.nodes = undefined;
    } else if (this.nodes === undefined) {
      this.settle();
      this.setInNodes(this.slotOf(key), key, value);
    } else this.setInNodes(slot, key, value);
  }

  /** Lua's `#`. */
  length(): number {
    return this.mayHaveHoles ? findBorder(this, this.arraySize) : this.array.length;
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
    this.settle();
    if (key === array.length) return array.pop();
    return key === 1 ? array.shift() : array.splice(key - 1, 1)[0];
  }

  /**
   * The next entry's cursor, in Lua's order. A cursor is 0 before the first entry and after the last, the key itself in
   * the array part, and `~slot` among the other keys. It holds until a key that the table lacks is stored.
   */
  advance(cursor: number): number {
    if (cursor < 0) return this.advanceInNodes(this.nodes!.nodeOf(~cursor) + 1);
    const { array } = this;
    let at = cursor;
    while (at < array.length && array[at] === undefined) at++;
    if (at > cursor) chargeTableWork(at - cursor);
    return at < array.length ? at + 1 : this.advanceInNodes(0);
  }

  keyAt(cursor: number): LuaValue {
    return cursor > 0 ? cursor : this.keys[~cursor];
  }

  valueAt(cursor: number): LuaValue {
    return cursor > 0 ? this.array[cursor - 1] : this.values[~cursor];
  }

  /** The cursor of a key that is in the table, or was cleared and still has its place. */
  cursorOf(key: LuaValue): number | undefined {
    this.settle();
    if (isItemKey(key) && key <= this.arraySize) return key;
    const slot = this.slotOf(key);
    return slot < 0 ? undefined : ~slot;
  }

  /** `cursorOf` for a key that had the given cursor before the table may have changed. */
  renewCursor(cursor: number, key: LuaValue): number | undefined {
    const isInPlace = cursor < 0 ? this.nodes !== undefined && this.keys[~cursor] === key : cursor <= this.array.length;
    return isInPlace ? cursor : this.cursorOf(key);
  }

  /** Makes room for the values of a constructor's last call. */
  widenArrayPart(arraySize: number): void {
    const { size } = this.settle();
    this.rebuild(arraySize, () => size);
  }

  /** Makes this table, its metatable and every table inside them read-only. */
  freeze(): this {
    if (this.isReadonly) return this;
    this.isReadonly = true;
    for (const value of [this.metatable, ...this.values]) if (value instanceof LuaTable) value.freeze();
    return this;
  }

  /** Gives a record that will gain no more keys its order outright. Keys that are not named come last. */
  fixOrder(names: readonly LuaValue[]): void {
    const { keys } = this;
    const ordered = new Set([...names.filter((name) => keys.includes(name)), ...keys]);
    const nodes = new HashNodes(keys.length);
    for (const [node, key] of [...ordered].entries()) nodes.put(node, this.slotOf(key), 0);
    this.nodes = nodes;
  }

  private advanceInNodes(first: number): number {
    const nodes = this.settle();
    const { values } = this;
    let node = first;
    let cursor = 0;
    for (; cursor === 0 && node < nodes.size; node++) {
      const slot = nodes.slotAt(node);
      if (slot >= 0 && values[slot] !== undefined) cursor = ~slot;
    }
    chargeTableWork(node - first);
    return cursor;
  }

  /** A plain list doubles its array part as it fills, with nothing else to move. */
  private hasRoomToAppend(key: number): boolean {
    if (key <= this.arraySize) return this.nodes !== undefined;
    if (this.nodes !== NO_NODES || this.mayHaveHoles || key > MOST_ARRAY_ITEMS) return false;
    this.arraySize = powerOfTwoFrom(key);
    return true;
  }

  /** Beside a sequence, a new field moves no item, whether or not it makes Lua rebuild the table. */
  private leavesOrderOpen(): boolean {
    return (this.nodes === undefined || this.nodes === NO_NODES) && !this.mayHaveHoles;
  }

  private settle(): HashNodes {
    return this.nodes ?? this.placeKeys();
  }

  private placeKeys(): HashNodes {
    const { keys, values, firstNodeCount } = this;
    this.firstNodeCount = 0;
    chargeTableWork(keys.length * 4);
    if (!values.includes(undefined)) {
      if (keys.length > firstNodeCount) this.arraySize = powerOfTwoFrom(this.array.length);
      this.nodes = nodesOfShape(keys, firstNodeCount, !this.ownsKeys);
      return this.nodes;
    }
    this.keys = [];
    this.values = [];
    this.ownsKeys = true;
    this.index = undefined;
    this.nodes = new HashNodes(firstNodeCount);
    for (let slot = 0; slot < keys.length; slot++) this.setInNodes(-1, keys[slot], values[slot]);
    return this.nodes;
  }

  /** Any store under a positive integer that may add or remove an entry. */
  private reshapeItems(key: number, value: LuaValue): void {
    this.settle();
    const { array } = this;
    if (key > this.arraySize) {
      const slot = this.slotOf(key);
      if (slot >= 0 && value !== undefined) this.mayHaveHoles = true;
      this.setInNodes(slot, key, value);
    } else if (value !== undefined) this.putInArray(key, value);
    else if (key === array.length) array.pop();
    else if (key < array.length) {
      array[key - 1] = undefined;
      this.mayHaveHoles = true;
    }
  }

  private putInArray(key: number, value: LuaValue): void {
    const { array } = this;
    if (key > array.length + 1) {
      this.mayHaveHoles = true;
      chargeTableWork(key - array.length);
      while (array.length + 1 < key) array.push(undefined);
    }
    array[key - 1] = value;
  }

  /** Stores outside the array part of a settled table, in the key's slot or, with -1, in a new one. */
  private setInNodes(slot: number, key: LuaValue, value: LuaValue): void {
    if (slot >= 0) {
      this.values[slot] = value;
      return;
    }
    const hash = hashOf(key);
    if (!this.tryToInsert(key, hash, value)) {
      const arraySize = fittingArraySize(this, key);
      const isInArray = isItemKey(key) && key <= arraySize;
      this.rebuild(arraySize, (keyCount) => powerOfTwoFrom(isInArray ? keyCount : keyCount + 1));
      if (isInArray) {
        this.setItem(key, value);
        return;
      }
      this.tryToInsert(key, hash, value);
    }
    if (value !== undefined && isItemKey(key)) this.mayHaveHoles = true;
  }

  /** A new key takes over its home if that is vacant, and otherwise needs a node that was never used. */
  private tryToInsert(key: LuaValue, hash: number, value: LuaValue): boolean {
    const { size } = this.nodes!;
    if (size === 0) return false;
    const nodes = this.ownNodes();
    const home = nodes.homeOf(key, hash);
    const slot = nodes.slotAt(home);
    if (slot >= 0 && this.values[slot] === undefined) {
      this.index?.forget(this.keys[slot]);
      this.fillSlot(slot, key, value);
      nodes.put(home, slot, hash);
    } else if (this.keys.length < size) {
      this.addSlot(key, value);
      nodes.place(this.keys, this.keys.length - 1, hash);
    } else return false;
    return true;
  }

  /** Gives the array part a new size and the other keys new nodes, as Lua does when it runs out of them. */
  private rebuild(arraySize: number, nodeCountFor: (keyCount: number) => number): void {
    const old = this.ownNodes();
    const { array, keys, values, mayHaveHoles } = this;
    chargeTableWork(old.size * 4 + (mayHaveHoles ? array.length : 0));
    this.arraySize = arraySize;
    for (let slot = keys.length - 1; slot >= 0; slot--) {
      const key = keys[slot];
      if (values[slot] !== undefined) {
        if (!isItemKey(key) || key > arraySize) continue;
        this.putInArray(key, values[slot]);
      }
      old.drop(slot, keys.length - 1);
      this.dropSlot(slot);
    }
    const keptCount = keys.length;
    for (let at = arraySize; at < array.length; at++) if (array[at] !== undefined) this.addSlot(at + 1, array[at]);
    if (array.length > arraySize) array.length = arraySize;
    const nodeCount = nodeCountFor(this.keys.length);
    const nodes = nodeCount === 0 ? NO_NODES : new HashNodes(nodeCount);
    for (let slot = keptCount; slot < this.keys.length; slot++) nodes.place(this.keys, slot, hashOf(this.keys[slot]));
    nodes.takeOver(this.keys, old);
    this.nodes = nodes;
    if (!mayHaveHoles) return;
    this.trim();
    this.mayHaveHoles = array.includes(undefined) || this.keys.some(isItemKey);
  }

  private trim(): void {
    const { array } = this;
    while (array.length > 0 && array[array.length - 1] === undefined) array.pop();
  }

  /** Stops sharing keys and nodes, so that they can change. */
  private ownNodes(): HashNodes {
    const nodes = this.nodes!;
    if (nodes.size === 0) return nodes;
    this.ownKeys();
    this.nodes = nodes.isShared ? nodes.copy() : nodes;
    return this.nodes;
  }

  private ownKeys(): void {
    if (this.ownsKeys) return;
    this.keys = this.keys.slice();
    if (this.values === NO_KEYS) this.values = [];
    this.index = undefined;
    this.ownsKeys = true;
  }

  private addSlot(key: LuaValue, value: LuaValue): void {
    const count = this.keys.length;
    if (count === 0) {
      this.keys = [key];
      this.values = [value];
      this.index = undefined;
      this.ownsKeys = true;
      return;
    }
    if (count === MOST_KEYS) throw new FatalError(OUT_OF_MEMORY);
    this.ownKeys();
    this.index?.add(key, count);
    this.keys.push(key);
    this.values.push(value);
  }

  private fillSlot(slot: number, key: LuaValue, value: LuaValue): void {
    this.index?.add(key, slot);
    this.keys[slot] = key;
    this.values[slot] = value;
  }

  /** The last slot takes its place. */
  private dropSlot(slot: number): void {
    const { keys, values, index } = this;
    const last = keys.length - 1;
    index?.forget(keys[slot]);
    if (slot < last) {
      index?.forget(keys[last]);
      this.fillSlot(slot, keys[last], values[last]);
    }
    keys.pop();
    values.pop();
  }

  private buildIndex(): KeyIndex {
    this.index = new KeyIndex(this.keys);
    return this.index;
  }
}
