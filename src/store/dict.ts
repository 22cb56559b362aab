import type { Bytes } from '../support/bytes.js';
import { HashIndex, hashOf } from './memory/hash-index.js';
import { type Positions, scanDown } from './memory/positions.js';

/** Up to this size, comparing every key is quicker and smaller than an index. */
const LARGEST_UNINDEXED_SIZE = 8;

/**
 * Objects by a name that a client chose, such as channels and consumers. Unlike a `Map`, it has no limit of 2^24
 * entries, hashes all of a long name, and can be scanned.
 */
export class Dict<Value = undefined> implements Positions {
  private readonly keys: Bytes[] = [];
  private readonly values: (Value | undefined)[] = [];
  private index: HashIndex | undefined = undefined;

  get size(): number {
    return this.keys.length;
  }

  /** The position of the key, or -1. */
  find(key: Bytes): number {
    return this.index === undefined ? this.keys.indexOf(key) : this.index.find(hashOf(key), key, this);
  }

  get(key: Bytes): Value | undefined {
    const position = this.find(key);
    return position < 0 ? undefined : this.values[position];
  }

  keyAt(position: number): Bytes {
    return this.keys[position];
  }

  holdsAt(position: number, key: Bytes): boolean {
    return this.keys[position] === key;
  }

  valueAt(position: number): Value {
    return this.values[position]!;
  }

  /** Adds a key that is not there yet. */
  append(key: Bytes, value?: Value): void {
    const { keys } = this;
    keys.push(key);
    this.values.push(value);
    if (this.index !== undefined) this.index.add(hashOf(key), keys.length - 1);
    else if (keys.length > LARGEST_UNINDEXED_SIZE) {
      this.index = new HashIndex();
      for (const [position, each] of keys.entries()) this.index.add(hashOf(each), position);
    }
  }

  /** Removes in O(1): the last entry takes the free position. */
  removeAt(position: number): void {
    const { keys, values, index } = this;
    const last = keys.length - 1;
    index?.remove(hashOf(keys[position]), position);
    if (position !== last) index?.move(hashOf(keys[last]), last, position);
    keys[position] = keys[last];
    values[position] = values[last];
    keys.pop();
    values.pop();
  }

  scan(cursor: number, count: number, visit: (position: number) => void): number {
    return scanDown(this.size, cursor, count, visit);
  }
}
