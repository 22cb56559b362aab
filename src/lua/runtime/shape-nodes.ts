import { HashNodes, hashOf } from './hash-nodes.js';
import { currentHash, shiftHash } from './string-hash.js';
import type { LuaValue } from './values.js';

// A table that has only ever gained keys has nodes that follow from its shape: the keys in the order added, and the
// number of nodes that it began with. They are worked out when first needed, and tables of one shape share them.

const MOST_SHARED_KEYS = 64;
const REMEMBERED_SHAPES = 256;

interface Shape {
  readonly firstSize: number;
  readonly hashes: readonly number[];
  readonly nodes: HashNodes;
}

/** For tables from one constructor or one kind of decoded record, which share the list of keys itself. */
const shiftedLists = new WeakMap<readonly LuaValue[], HashNodes>();
const murmuredLists = new WeakMap<readonly LuaValue[], HashNodes>();
/** For tables filled field by field. It holds hashes, so it keeps no script's strings alive. */
const recentShapes = new Array<Shape | undefined>(REMEMBERED_SHAPES).fill(undefined);

function grow(keys: readonly LuaValue[], firstSize: number): HashNodes {
  let nodes = new HashNodes(Math.max(firstSize, 1));
  for (let slot = 0; slot < keys.length; slot++) {
    if (slot === nodes.size) {
      const full = nodes;
      nodes = new HashNodes(slot * 2);
      nodes.takeOver(keys, full);
    }
    nodes.place(keys, slot, hashOf(keys[slot]));
  }
  return nodes;
}

function recall(keys: readonly LuaValue[], firstSize: number): HashNodes {
  if (keys.length > MOST_SHARED_KEYS || keys.some((key) => typeof key === 'number')) return grow(keys, firstSize);
  const hashes = keys.map(hashOf);
  const place = (hashes.reduce((sum, hash) => Math.imul(sum ^ hash, 0x01000193), firstSize) >>> 8) % REMEMBERED_SHAPES;
  const known = recentShapes[place];
  const isSameSize = known?.firstSize === firstSize && known.hashes.length === hashes.length;
  if (isSameSize && known.hashes.every((hash, slot) => hash === hashes[slot])) return known.nodes;
  const nodes = grow(keys, firstSize);
  nodes.isShared = true;
  if (firstSize <= MOST_SHARED_KEYS) recentShapes[place] = { firstSize, hashes, nodes };
  return nodes;
}

/** @param isListShared The list never changes, and all tables that have it began with `firstSize` nodes. */
export function nodesOfShape(keys: readonly LuaValue[], firstSize: number, isListShared: boolean): HashNodes {
  if (!isListShared || keys.length === 0) return recall(keys, firstSize);
  const byKeyList = currentHash === shiftHash ? shiftedLists : murmuredLists;
  let nodes = byKeyList.get(keys);
  if (nodes === undefined) {
    nodes = recall(keys, firstSize);
    nodes.isShared = true;
    byKeyList.set(keys, nodes);
  }
  return nodes;
}
