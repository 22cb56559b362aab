// Hashes with field expiry against a plain model, with their rollback, their copies and the database's schedule.
import { expect, test } from 'vitest';
import { KEEP_EXPIRY } from '../../src/store/database.js';
import { ExpiringHash } from '../../src/store/types/hash/expiring-hash.js';
import { HashValue } from '../../src/store/types/hash/hash.js';
import { freeze } from '../../src/store/types/index.js';
import { Random } from '../helpers/generators/index.js';
import { byPosition, openStore } from './support.js';

const KEYS = ['a', 'b', 'c'];
const timeOf = (random) =>
  random.pick([undefined, random.int(0, 50), random.int(0, 2 ** 46), 2 ** 31 + random.int(0, 9), 2n ** 63n - 1n]);
const rowsOf = (hash) => byPosition(hash.size, (at) => `${hash.keyAt(at)} ${hash.valueAt(at)} ${hash.expiryAt(at)}`);
const earliestOf = (fields) =>
  [...fields.values()].reduce((least, [, atMs]) => (least === undefined || atMs < least ? atMs : least), undefined);

function changeKey(random, db, model, key) {
  const other = random.pick(KEYS.filter((each) => each !== key));
  if (random.chance(0.5) || !model.has(other)) {
    db.set(key, 'text');
    db.delete(key);
    model.delete(key);
  } else {
    db.set(key, db.take(other));
    model.set(key, model.get(other)).delete(other);
  }
}

function change(random, db, model, reach) {
  const key = random.pick(KEYS);
  if (random.chance(0.2 / reach)) return changeKey(random, db, model, key);
  if (!model.has(key)) {
    db.set(key, new HashValue());
    model.set(key, new Map());
  }
  const fields = model.get(key);
  const field = `f${random.int(0, reach)}`;
  const value = random.chance(0.5 / reach) ? 'x'.repeat(random.pick([65, 250, 300])) : `${random.int(0, 999)}`;
  let hash = db.get(key);
  const position = hash.find(field);
  if (position < 0 || random.chance(0.1)) {
    expect(hash.set(field, value)).toBe(!fields.has(field));
    fields.set(field, [value, undefined]);
  } else if (random.chance(0.2)) {
    hash.deleteAt(position);
    fields.delete(field);
  } else if (random.chance(0.25)) {
    hash.setAt(position, value);
    fields.get(field)[0] = value;
  } else {
    if (!(hash instanceof ExpiringHash)) {
      hash = ExpiringHash.from(hash);
      db.set(key, hash, KEEP_EXPIRY);
    }
    fields.get(field)[1] = timeOf(random);
    hash.setExpiryAt(position, fields.get(field)[1]);
  }
}

test.for([5, 90, 800])('hashes of up to %d fields follow their model, and roll back to the same order', (reach) => {
  const random = new Random(reach);
  const { store, db, rehearse } = openStore();
  const model = new Map();
  const run = (target) => {
    for (let step = 0; step < 4 * reach; step++) change(random, db, target, reach);
  };
  const state = () => [
    store.usedBytes,
    db.keysWithExpiredFields(Infinity, 9),
    [...model.keys()].map((key) => rowsOf(db.get(key))),
  ];
  for (let round = 0; round < Math.max(6, 400 / reach); round++) {
    const before = state();
    const hashes = [...model.keys()].map((key) => db.get(key));
    const copies = hashes.map((hash) => [hash.clone(), ...(hash.body.large ? [freeze(hash, { isHeld: true })] : [])]);
    rehearse(() => run(structuredClone(model)));
    expect(state()).toEqual(before);
    run(model);
    for (const [at, each] of copies.entries()) for (const copy of each) expect(rowsOf(copy)).toEqual(before[2][at]);
    for (const [key, fields] of model) {
      const hash = db.get(key);
      expect(rowsOf(hash).sort()).toEqual(
        [...fields].map(([field, [text, atMs]]) => `${field} ${text} ${atMs}`).sort(),
      );
      expect(hash.earliestExpiry).toBe(earliestOf(fields));
      if (hash.earliestExpiry !== undefined) expect(hash.expiryAt(hash.earliestPosition)).toBe(earliestOf(fields));
    }
    for (const nowMs of [25, Infinity]) {
      const due = [...model.keys()].filter((key) => earliestOf(model.get(key)) < nowMs);
      expect(db.keysWithExpiredFields(nowMs, 9).sort()).toEqual(due.sort());
    }
  }
  for (const key of KEYS) db.delete(key);
  expect([store.usedBytes, store.hasFieldExpiry]).toEqual([0, false]);
});
