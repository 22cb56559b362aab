import type { Bytes } from '../../support/bytes.js';
import type { Account } from './account.js';

// The seed only keeps crafted keys from colliding. No result depends on it: entries keep their own order.
const SEED = (Math.random() * 2 ** 30) | 0;

const FEWEST_SLOTS = 8;
const SLOT_BITS = 12;
const FULL_SLOTS = 1 << SLOT_BITS;
const GREATEST_DEPTH = 30 - SLOT_BITS;
const HIGHEST_LOAD = 0.8;
/** One free slot, which every empty index shares. */
const NO_TABLE = new Int32Array(2);

/** Stays within 30 bits, which V8 never boxes. */
export function hashOf(key: Bytes): number {
  let hash = SEED + key.length;
  let at = key.length;
  for (; at >= 3; at -= 3) {
    const word = key.charCodeAt(at - 1) | (key.charCodeAt(at - 2) << 8) | (key.charCodeAt(at - 3) << 16);
    hash = Math.imul(hash ^ word, 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  while (at > 0) hash = Math.imul(hash ^ key.charCodeAt(--at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return (hash ^ (hash >>> 13)) & 0x3fffffff;
}

export interface Keyed {
  holdsAt(position: number, key: Bytes): boolean;
}

/**
 * Maps hashes to positions. A table holds pairs of a hash and a position plus one, with zero for a free slot, and is
 * probed linearly. A full table splits in two by one more bit of the hash (extendible hashing), so growing takes
 * little time at once and leaves no garbage.
 */
export class HashIndex {
  /** By the bits of a hash above those that choose its slot. A table that tells by fewer bits stands several times. */
  private tables: Int32Array[] = [NO_TABLE];
  private depths: number[] = [0];
  /** At the first place where each table stands. */
  private counts: number[] = [0];

  constructor(private readonly account?: Account) {}

  find(hash: number, key: Bytes, keys: Keyed): number {
    const table = this.tableFor(hash);
    const mask = table.length - 1;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const position = table[slot + 1] - 1;
      if (position < 0 || (table[slot] === hash && keys.holdsAt(position, key))) return position;
    }
  }

  /** Reads the slot where a search for this hash starts. No branch waits for it. */
  touch(hash: number): number {
    const table = this.tableFor(hash);
    return table[(hash << 1) & (table.length - 1)];
  }

  /** The first position with this hash, or -1. It may be another key's. */
  guess(hash: number): number {
    const table = this.tableFor(hash);
    const mask = table.length - 1;
    let slot = (hash << 1) & mask;
    while (table[slot] !== hash && table[slot + 1] !== 0) slot = (slot + 2) & mask;
    return table[slot + 1] - 1;
  }

  add(hash: number, position: number): void {
    let home = this.homeOf(hash);
    while (this.counts[home] + 1 > (this.tables[home].length >> 1) * HIGHEST_LOAD) {
      const slots = this.tables[home].length >> 1;
      if (slots === FULL_SLOTS && this.depths[home] < GREATEST_DEPTH) this.split(home);
      else this.resize(home, Math.max(slots * 2, FEWEST_SLOTS));
      home = this.homeOf(hash);
    }
    this.counts[home]++;
    place(this.tables[home], hash, position + 1);
  }

  remove(hash: number, position: number): void {
    const home = this.homeOf(hash);
    const table = this.tables[home];
    const mask = table.length - 1;
    let hole = slotOf(table, hash, position);
    // Entries that probed past the hole move back into it, so lookups need no tombstones.
    for (let slot = (hole + 2) & mask; table[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (((slot - (table[slot] << 1)) & mask) < ((slot - hole) & mask)) continue;
      table[hole] = table[slot];
      table[hole + 1] = table[slot + 1];
      hole = slot;
    }
    table[hole + 1] = 0;
    const slots = table.length >> 1;
    if (--this.counts[home] * 8 >= slots) return;
    if (this.depths[home] > 0) this.join(home);
    else if (slots > FEWEST_SLOTS) this.resize(home, slots >> 1);
  }

  move(hash: number, from: number, to: number): void {
    const table = this.tableFor(hash);
    table[slotOf(table, hash, from) + 1] = to + 1;
  }

  private tableFor(hash: number): Int32Array {
    return this.tables[(hash >> SLOT_BITS) & (this.tables.length - 1)];
  }

  private homeOf(hash: number): number {
    const bits = hash >> SLOT_BITS;
    return bits & ((1 << this.depths[bits & (this.tables.length - 1)]) - 1);
  }

  private install(home: number, depth: number, table: Int32Array): void {
    for (let at = home; at < this.tables.length; at += 1 << depth) {
      this.tables[at] = table;
      this.depths[at] = depth;
    }
  }

  private resize(home: number, slots: number): void {
    const old = this.tables[home];
    const table = new Int32Array(slots * 2);
    this.account?.addIndex(table.byteLength - (old === NO_TABLE ? 0 : old.byteLength));
    this.install(home, this.depths[home], table);
    this.refill(old, home);
  }

  private split(home: number): void {
    const table = this.tables[home];
    const depth = this.depths[home];
    const upper = new Int32Array(table.length);
    this.account?.addIndex(upper.byteLength);
    if (1 << depth === this.tables.length) {
      this.tables = this.tables.concat(this.tables);
      this.depths = this.depths.concat(this.depths);
      this.counts = this.counts.concat(this.counts);
    }
    splitScratch ??= new Int32Array(table.length);
    splitScratch.set(table);
    this.install(home, depth + 1, table.fill(0));
    this.install(home | (1 << depth), depth + 1, upper);
    this.counts[home | (1 << depth)] = 0;
    this.refill(splitScratch, home);
  }

  /** Makes one table of this one and the other half of its last split, if they leave that half empty. */
  private join(home: number): void {
    const depth = this.depths[home];
    const bit = 1 << (depth - 1);
    const [lower, upper] = [home & ~bit, home | bit];
    if (this.depths[home ^ bit] !== depth || (this.counts[lower] + this.counts[upper]) * 2 > FULL_SLOTS) return;
    const dropped = this.tables[upper];
    this.account?.addIndex(-dropped.byteLength);
    this.install(lower, depth - 1, this.tables[lower]);
    this.refill(dropped, upper);
  }

  /** Adds the entries of a table that stood at `home`, and is no longer in use. */
  private refill(old: Int32Array, home: number): void {
    this.counts[home] = 0;
    for (let slot = 0; slot < old.length; slot += 2) {
      if (old[slot + 1] === 0) continue;
      const target = this.homeOf(old[slot]);
      this.counts[target]++;
      place(this.tables[target], old[slot], old[slot + 1]);
    }
  }
}

let splitScratch: Int32Array | undefined;

function place(table: Int32Array, hash: number, positionPlusOne: number): void {
  const mask = table.length - 1;
  let slot = (hash << 1) & mask;
  while (table[slot + 1] !== 0) slot = (slot + 2) & mask;
  table[slot] = hash;
  table[slot + 1] = positionPlusOne;
}

function slotOf(table: Int32Array, hash: number, position: number): number {
  const mask = table.length - 1;
  let slot = (hash << 1) & mask;
  while (table[slot + 1] !== position + 1) slot = (slot + 2) & mask;
  return slot;
}
