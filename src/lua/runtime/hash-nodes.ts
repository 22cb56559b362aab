import { currentHash } from './string-hash.js';
import { chargeTableWork } from './table-work.js';
import type { LuaValue } from './values.js';

const NUMBER = new Float64Array(1);
const NUMBER_WORDS = new Int32Array(NUMBER.buffer);

function hashOfString(text: string): number {
  chargeTableWork(text.length >> 2);
  return currentHash(text);
}

/** Lua hashes tables and functions by address, so any place is right for them. That of `cjson.null` is 0. */
export function hashOf(key: LuaValue): number {
  if (typeof key === 'string') return hashOfString(key);
  if (typeof key !== 'number' || key === 0) return key === true ? 1 : 0;
  NUMBER[0] = key;
  return (NUMBER_WORDS[0] + NUMBER_WORDS[1]) | 0;
}

/**
 * Where Lua would keep a table's keys: a row of nodes, which a traversal passes from first to last. Keys are known by
 * their slots, which count up from 0 and each have one node. Nothing is looked up here, so there are no collision
 * chains, and keys that collide cost no more than others.
 */
export class HashNodes {
  /** Set on nodes that serve many tables. A table copies them before it gains a key. */
  isShared = false;
  /** No node from this one on is unused. */
  private usedFrom: number;

  /** @param cells Three rows of `size`: each node's slot plus one, each slot's node, and each slot's hash. */
  constructor(
    readonly size: number,
    private readonly cells: Int32Array = new Int32Array(size * 3),
  ) {
    this.usedFrom = size;
  }

  /** The node's slot, or -1 if it is unused. */
  slotAt(node: number): number {
    return this.cells[node] - 1;
  }

  nodeOf(slot: number): number {
    return this.cells[this.size + slot];
  }

  hashAt(slot: number): number {
    return this.cells[this.size * 2 + slot];
  }

  /** The node that a key has first claim to. */
  homeOf(key: LuaValue, hash: number): number {
    const mask = this.size - 1;
    return typeof key === 'number' ? (hash >>> 0) % (mask | 1) : hash & mask;
  }

  /** Puts a slot in a node, whatever was there. */
  put(node: number, slot: number, hash: number): void {
    const { cells, size } = this;
    cells[node] = slot + 1;
    cells[size + slot] = node;
    cells[size * 2 + slot] = hash;
  }

  /**
   * Gives a slot a node, of which one must be unused. Of two keys that meet, the older stays if it is at home, and
   * otherwise makes way. The loser gets the last unused node.
   */
  place(keys: readonly LuaValue[], slot: number, hash: number): void {
    const home = this.homeOf(keys[slot], hash);
    const holder = this.slotAt(home);
    if (holder >= 0) {
      do this.usedFrom--;
      while (this.cells[this.usedFrom] !== 0);
      const holderHash = this.hashAt(holder);
      if (this.homeOf(keys[holder], holderHash) === home) {
        this.put(this.usedFrom, slot, hash);
        return;
      }
      this.put(this.usedFrom, holder, holderHash);
    }
    this.put(home, slot, hash);
  }

  /** Places the slots of the nodes that these replace, last node first. */
  takeOver(keys: readonly LuaValue[], old: HashNodes): void {
    for (let node = old.size - 1; node >= 0; node--) {
      const slot = old.slotAt(node);
      if (slot >= 0) this.place(keys, slot, old.hashAt(slot));
    }
  }

  /** Drops a slot and gives its number to the last one. Only `takeOver` may use these nodes afterwards. */
  drop(slot: number, lastSlot: number): void {
    const node = this.nodeOf(slot);
    this.put(this.nodeOf(lastSlot), slot, this.hashAt(lastSlot));
    this.cells[node] = 0;
  }

  copy(): HashNodes {
    const copy = new HashNodes(this.size, this.cells.slice());
    copy.usedFrom = this.usedFrom;
    return copy;
  }
}

/** The nodes of a table that has only its array part. */
export const NO_NODES = new HashNodes(0);
NO_NODES.isShared = true;
