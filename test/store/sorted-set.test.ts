import { describe, expect, it } from 'vitest';
import { SortedSetValue } from '../../src/store/types/sorted-set/sorted-set.js';
import { Random } from '../helpers/generators/random.js';
import { adopt } from './ordered-support.js';

const ODD_SCORES = [0.5, -Infinity, Infinity, 2 ** 60];

const scoreFrom = (random, reach) => (random.chance(0.05) ? random.pick(ODD_SCORES) : random.int(-reach, reach));
const isBefore = ([member, score], [otherMember, otherScore]) =>
  score < otherScore || (score === otherScore && member < otherMember);
const inOrder = (model) => [...model].sort((left, right) => (isBefore(left, right) ? -1 : 1));
const asEntries = (pairs) => ({ members: pairs.map(([member]) => member), scores: pairs.map(([, score]) => score) });

/** Makes the same changes to the set and to a Map. */
function change(random, zset, model, { poolSize, reach }, steps, addShare) {
  for (let step = 0; step < steps; step++) {
    const member = `m${random.int(0, poolSize)}`;
    if (random.chance(addShare)) {
      const score = scoreFrom(random, reach) + 0;
      if (model.has(member)) zset.move(member, score);
      else zset.add(member, score);
      model.set(member, score);
    } else if (zset.delete(member) !== model.delete(member)) expect.fail(`deleting ${member}`);
  }
}

function expectSame(random, zset, model, reach) {
  const pairs = inOrder(model);
  expect(zset.entries()).toEqual(asEntries(pairs));
  expect(zset.positions.size).toBe(pairs.length);
  expect(zset.scoreOf('absent')).toBeUndefined();
  expect(pairs.every(([member, score]) => zset.scoreOf(member) === score)).toBe(true);
  expect(pairs.every(([member, score], rank) => zset.rankOf(score, member) === rank)).toBe(true);
  for (let probe = 0; probe < 10; probe++) {
    const score = scoreFrom(random, reach);
    expect(zset.countBelow(score, false)).toBe(pairs.filter((pair) => pair[1] < score).length);
    expect(zset.countBelow(score, true)).toBe(pairs.filter((pair) => pair[1] <= score).length);
    expect(zset.rankOf(score, 'm5x')).toBe(pairs.filter((pair) => isBefore(pair, ['m5x', score])).length);
    const start = random.int(0, pairs.length);
    const end = Math.min(pairs.length, start + random.int(0, 150));
    expect(zset.entries(start, end)).toEqual(asEntries(pairs.slice(start, end)));
  }
}

function stateOf(zset) {
  const { positions } = zset;
  const scanOrder = Array.from({ length: positions.size }, (_, at) => [positions.keyAt(at), positions.valueAt(at)]);
  return JSON.stringify([zset.entries(), scanOrder, zset.bytes, zset.encoding]);
}

describe.each([
  { shape: 'one leaf', poolSize: 30, reach: 3 },
  { shape: 'two levels with many ties', poolSize: 400, reach: 2 },
  { shape: 'three levels', poolSize: 9000, reach: 5000 },
])('a sorted set of $shape', (shape) => {
  const { poolSize, reach } = shape;

  it('agrees with a sorted array while it grows and shrinks to nothing', () => {
    const random = new Random(poolSize);
    const zset = new SortedSetValue();
    const home = adopt(zset);
    const model = new Map();
    for (const addShare of [0.9, 0.9, 0.5, 0.1, 0.9, 0.02, 0.02]) {
      change(random, zset, model, shape, poolSize, addShare);
      expectSame(random, zset, model, reach);
      expect([zset.bytes, home.bytes]).toEqual([zset.clone().bytes, zset.bytes]);
    }
    expect(zset.take(0, zset.size)).toEqual(asEntries(inOrder(model)));
    expect([zset.size, zset.bytes]).toEqual([0, new SortedSetValue().bytes]);
  });

  it('is exactly as before after a rollback, down to the order of a scan', () => {
    const random = new Random(poolSize + 1);
    const zset = new SortedSetValue();
    const home = adopt(zset);
    const model = new Map();
    for (const addShare of [0.9, 0.2, 0.9, 0.1]) {
      const before = stateOf(zset);
      home.rehearse(() => {
        change(random, zset, new Map(model), shape, poolSize, addShare);
        zset.take(zset.size >> 2, zset.size >> 1);
      });
      expect(stateOf(zset)).toBe(before);
      expect(home.bytes).toBe(zset.bytes);
      change(random, zset, model, shape, poolSize >> 1, addShare);
    }
    expectSame(random, zset, model, reach);
  });
});

it('leaves a clone alone when the original changes', () => {
  const zset = SortedSetValue.from({ members: ['b', 'a'], scores: [2, 1] });
  const copy = zset.clone();
  zset.move('a', 3);
  expect(copy.entries()).toEqual({ members: ['a', 'b'], scores: [1, 2] });
});
