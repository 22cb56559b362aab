import { describe, expect, it } from 'vitest';
import { freeze } from '../../src/store/types/index.js';
import { SortedSetValue } from '../../src/store/types/sorted-set/sorted-set.js';
import { Random } from '../helpers/generators/random.js';
import { adopt, byPosition } from './support.js';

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
      if (model.has(member)) zset.moveAt(zset.find(member), member, score);
      else zset.add(member, score);
      model.set(member, score);
    } else if (zset.delete(member) !== model.delete(member)) expect.fail(`deleting ${member}`);
  }
}

function expectSame(random, zset, model, reach) {
  const pairs = inOrder(model);
  expect(zset.entries()).toEqual(asEntries(pairs));
  expect(zset.size).toBe(pairs.length);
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

const inScanOrder = (zset) => JSON.stringify(byPosition(zset.size, (at) => [zset.keyAt(at), zset.scoreAt(at)]));
const stateOf = (zset, home) => JSON.stringify([zset.entries(), inScanOrder(zset), home.bytes, zset.encoding]);

describe.each([
  { shape: 'one record', poolSize: 30, reach: 3 },
  { shape: 'a few more than a record holds', poolSize: 200, reach: 50 },
  { shape: 'two levels with many ties', poolSize: 400, reach: 2 },
  { shape: 'three levels', poolSize: 14_000, reach: 5000 },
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
      expect(JSON.stringify(zset.clone().entries())).toBe(JSON.stringify(zset.entries()));
    }
    zset.removeRange(0, zset.size);
    expect([zset.size, home.bytes < 32]).toEqual([0, true]);
  });

  it('is exactly as before after a rollback, down to the order of a scan', () => {
    const random = new Random(poolSize + 1);
    const zset = new SortedSetValue();
    const home = adopt(zset);
    const model = new Map();
    for (const addShare of [0.9, 0.2, 0.9, 0.1]) {
      const before = stateOf(zset, home);
      const frozen = zset.body.large && freeze(zset, { isHeld: true });
      const scanned = inScanOrder(zset);
      home.rehearse(() => {
        change(random, zset, new Map(model), shape, poolSize, addShare);
        zset.removeRange(zset.size >> 2, zset.size >> 1);
      });
      expect(stateOf(zset, home)).toBe(before);
      change(random, zset, model, shape, poolSize >> 1, addShare);
      if (frozen) expect(inScanOrder(frozen)).toBe(scanned);
    }
    expectSame(random, zset, model, reach);
  });
});

it('leaves a clone alone when the original changes', () => {
  const zset = new SortedSetValue();
  zset.add('b', 2);
  zset.add('a', 1);
  const copy = zset.clone();
  zset.moveAt(zset.find('a'), 'a', 3);
  expect(copy.entries()).toEqual({ members: ['a', 'b'], scores: [1, 2] });
});

it('serves as a sliding window, whose scores only rise and whose oldest members go', () => {
  const zset = new SortedSetValue();
  const { store } = adopt(zset);
  for (let time = 0; time < 60_000; time++) {
    zset.add(`event:${time}`, time);
    zset.removeRange(0, zset.countBelow(time - 20_000, true));
  }
  expect([zset.size, zset.members(0, 1), zset.rankOf(59_999, 'event:59999')]).toEqual([
    20_000,
    ['event:40000'],
    19_999,
  ]);
  expect(store.account.heldBytes / zset.size).toBeLessThan(80);
});
