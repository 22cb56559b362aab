import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { LuaTable, type LuaValue } from '../native.js';
import { tableOfStores } from '../runtime/table-constructors.js';

const LONGEST_SHARED_KEY = 64;
const MOST_SHARED_KEYS = 48;
const MOST_BRANCHES = 8;
const MOST_MISSES = 2048;
/** Longer lists grow inside their table, which knows the limits. */
const MOST_LISTED_ITEMS = 2 ** 16;

/** A sequence of distinct keys that decoded records have begun with. */
class Shape {
  readonly branches: Shape[] = [];

  constructor(
    readonly keys: Bytes[],
    readonly lastKey: Bytes,
  ) {}
}

function isSameText(key: Bytes, text: Bytes, start: number, end: number): boolean {
  if (key.length !== end - start) return false;
  for (let at = 0; at < key.length; at++) if (key.charCodeAt(at) !== text.charCodeAt(start + at)) return false;
  return true;
}

/**
 * Documents repeat their field names, so records with the same keys share one list of them: decoding a known key
 * makes no string and needs no search for a duplicate. The tree starts afresh after too many misses.
 */
export class ShapeTree {
  root = new Shape([], '');
  private missCount = 0;

  /** `shape` with the key in `text` added, or undefined if that is not worth sharing. */
  extend(shape: Shape, text: Bytes, start: number, end: number): Shape | undefined {
    const { branches } = shape;
    for (let at = 0; at < branches.length; at++) {
      if (isSameText(branches[at].lastKey, text, start, end)) return branches[at];
    }
    if (end - start > LONGEST_SHARED_KEY || shape.keys.length === MOST_SHARED_KEYS) return undefined;
    return this.branch(shape, sliceBytes(text, start, end));
  }

  private branch({ keys, branches }: Shape, key: Bytes): Shape | undefined {
    if (++this.missCount === MOST_MISSES) {
      this.root = new Shape([], '');
      this.missCount = 0;
    }
    if (branches.length === MOST_BRANCHES || keys.includes(key)) return undefined;
    const branch = new Shape(keys.concat(key), key);
    branches.push(branch);
    return branch;
  }
}

/** A table that a decoder is filling. Builders link to their parents, so nesting never uses the JavaScript stack. */
export class TableBuilder {
  readonly depth: number;
  /** How many values have been added. */
  count = 0;
  private readonly values: LuaValue[] = [];
  private shape: Shape;
  /** Made early once the entries no longer fit a plain list or a shared shape. */
  private table: LuaTable | undefined = undefined;
  private key: LuaValue = undefined;
  private hasNil = false;

  /** @param slots How many values Lua's stack would hold with this table on top. */
  constructor(
    readonly parent: TableBuilder | undefined,
    private readonly shapes: ShapeTree,
    readonly isList: boolean,
    readonly slots: number,
  ) {
    this.depth = (parent?.depth ?? 0) + 1;
    this.shape = shapes.root;
  }

  /** Names the next value of a map by a range of `text`. */
  setKeyFrom(text: Bytes, start: number, end: number): void {
    const shape = this.table === undefined ? this.shapes.extend(this.shape, text, start, end) : undefined;
    if (shape === undefined) this.setKey(sliceBytes(text, start, end));
    else this.shape = shape;
  }

  /** The key is neither nil nor NaN. */
  setKey(key: LuaValue): void {
    this.table = this.finish();
    this.key = key;
  }

  add(value: LuaValue): void {
    this.count++;
    if (value === undefined) this.hasNil = true;
    if (this.isList && this.count > MOST_LISTED_ITEMS) this.table = this.finish();
    if (this.table === undefined) this.values.push(value);
    else this.table.set(this.isList ? this.count : this.key, value);
  }

  finish(): LuaTable {
    if (this.table !== undefined) return this.table;
    if (!this.isList) return new LuaTable([], this.shape.keys, this.values);
    return this.hasNil ? tableOfStores(this.values) : new LuaTable(this.values);
  }
}
