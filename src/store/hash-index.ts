import type { Bytes } from '../support/bytes.js';

// Drawn once, so that nobody can prepare colliding keys. No result depends on it: a Dict keeps its own order.
const SEED = (Math.random() * 2 ** 30) | 0;

const SMALLEST_TABLE_SLOTS = 32;
/** Past this many entries the index becomes many tables that grow one by one, so no rehash takes long. */
const SPLIT_SIZE = 1 << 15;
const SPLIT_TABLE_COUNT = 256;
const TABLE_SHIFT = 22;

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

interface Keys {
  keyAt(position: number): Bytes;
}

/**
 * Maps hashes to positions by linear probing. A table holds pairs of a hash and a position plus one,
 * with zero for a free slot.
 */
export class HashIndex {
  private tables: Int32Array[] = [new Int32Array(SMALLEST_TABLE_SLOTS * 2)];
  private counts: number[] = [0];
  private tableMask = 0;

  find(hash: number, key: Bytes, keys: Keys): number {
    const table = this.tables[(hash >>> TABLE_SHIFT) & this.tableMask];
    const mask = table.length - 1;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const position = table[slot + 1] - 1;
      if (position < 0 || (table[slot] === hash && keys.keyAt(position) === key)) return position;
    }
  }

  add(hash: number, position: number): void {
    if (this.tableMask === 0 && this.counts[0] >= SPLIT_SIZE) this.split();
    const which = (hash >>> TABLE_SHIFT) & this.tableMask;
    const slots = this.tables[which].length >>> 1;
    if (++this.counts[which] * 4 > slots * 3) this.resize(which, slots * 2);
    place(this.tables[which], hash, position + 1);
  }

  remove(hash: number, position: number): void {
    const which = (hash >>> TABLE_SHIFT) & this.tableMask;
    const table = this.tables[which];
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
    const slots = table.length >>> 1;
    if (--this.counts[which] * 8 < slots && slots > SMALLEST_TABLE_SLOTS) this.resize(which, slots >>> 1);
  }

  move(hash: number, from: number, to: number): void {
    const table = this.tables[(hash >>> TABLE_SHIFT) & this.tableMask];
    table[slotOf(table, hash, from) + 1] = to + 1;
  }

  /** Adds `offset` to every position from `first` on. It visits the whole index. */
  shift(first: number, offset: number): void {
    for (const table of this.tables) {
      // Without a branch, which would be mispredicted half the time.
      for (let at = 1; at < table.length; at += 2) table[at] += ((first - table[at]) >> 31) & offset;
    }
  }

  private resize(which: number, slots: number): void {
    const old = this.tables[which];
    const table = new Int32Array(slots * 2);
    for (let slot = 0; slot < old.length; slot += 2) if (old[slot + 1] !== 0) place(table, old[slot], old[slot + 1]);
    this.tables[which] = table;
  }

  private split(): void {
    const [old] = this.tables;
    this.tables = Array.from({ length: SPLIT_TABLE_COUNT }, () => new Int32Array((4 * SPLIT_SIZE) / SPLIT_TABLE_COUNT));
    this.counts = this.tables.map(() => 0);
    this.tableMask = SPLIT_TABLE_COUNT - 1;
    for (let slot = 0; slot < old.length; slot += 2) if (old[slot + 1] !== 0) this.add(old[slot], old[slot + 1] - 1);
  }
}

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
  // While two entries trade places, both may hold one position for a moment.
  while (table[slot + 1] !== position + 1 || table[slot] !== hash) slot = (slot + 2) & mask;
  return slot;
}
