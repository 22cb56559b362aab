// Keys, expiries and memory against a plain model.
import { expect, test } from 'vitest';
import { KEEP_EXPIRY } from '../../src/store/database.js';
import { HashValue } from '../../src/store/types/hash/hash.js';
import { freeze } from '../../src/store/types/index.js';
import { bytesOfString } from '../../src/store/types/string/string.js';
import { Random } from '../helpers/generators/index.js';
import { byPosition, openStore } from './support.js';

const TIMES = [1000, 2 ** 32, 1_800_000_000_000, 2 ** 53 - 1, 2n ** 53n, 2n ** 63n - 1n];
const LENGTHS = [0, 1, 8, 40, 254, 255, 257, 700];

function change(random, db, model, keyCount, growth) {
  const number = random.int(0, keyCount);
  const key = number % 97 === 0 ? `${number}`.padEnd(300, '\xff') : `key:${number}`;
  const held = model.get(key);
  if (!random.chance(growth)) {
    if (db.delete(key) !== model.delete(key)) expect.fail(`deleting ${key}`);
  } else if (held !== undefined && random.chance(0.3)) {
    const atMs = random.pick([undefined, ...TIMES]);
    if (atMs !== undefined) db.setExpiry(key, atMs);
    else if (db.persist(key) !== (held[1] !== undefined)) expect.fail(`persisting ${key}`);
    model.set(key, [held[0], atMs]);
  } else {
    const length = random.chance(0.002) ? random.pick([65_536, 65_537]) : random.pick(LENGTHS);
    const value = random.chance(0.2) ? -number - 1 : `${number}`.padEnd(length, '\0\xfe').slice(0, length);
    const expiry = random.pick([undefined, KEEP_EXPIRY, random.pick(TIMES)]);
    db.set(key, value, expiry);
    model.set(key, [`${value}`, expiry === KEEP_EXPIRY ? held?.[1] : expiry]);
  }
}

const linesOf = (entries) => entries.map(([key, [value, atMs]]) => `${key} ${value} ${atMs}`);

function contentOf(db) {
  const keys = byPosition(db.keys.size, (at) => db.keys.keyAt(at));
  return linesOf(keys.map((key) => [key, [bytesOfString(db.peek(key)), db.expiresAtMs(key)]]));
}

const expiriesOf = ({ expiries }) =>
  byPosition(expiries.size, (at) => `${expiries.keyAt(at)} ${expiries.valueAt(at)}`).sort();

// Below and above the sizes at which the index splits, and the list of positions takes a second page.
test.for([20, 2000, 30_000])('%d keys follow their model, and roll back to the same order and memory', (keyCount) => {
  const random = new Random(keyCount);
  const { store, db, rehearse } = openStore();
  const model = new Map();
  const run = (target, growth) => {
    for (let step = 0; step < keyCount * 1.2; step++) change(random, db, target, keyCount, growth);
  };
  const state = () => [contentOf(db).join(), expiriesOf(db).join(), store.usedBytes];
  for (const growth of [0.95, 0.6, 0.02, 0.02, 0.9]) {
    const before = state();
    rehearse(() => run(new Map(model), growth));
    expect(state().map((part, at) => part === before[at])).toEqual([true, true, true]);
    run(model, growth);
    expect(
      contentOf(db).sort().join() ===
        linesOf([...model])
          .sort()
          .join(),
    ).toBe(true);
    const expiring = [...model].filter(([, [, atMs]]) => atMs !== undefined);
    expect(expiriesOf(db)).toEqual(expiring.map(([key, [, atMs]]) => `${key} ${atMs}`).sort());
  }
  for (const key of model.keys()) db.delete(key);
  expect(store.usedBytes).toBe(0);
});

test('memory is reused, and given back when scattered keys are deleted', () => {
  const { store, db } = openStore();
  const fill = (round) => {
    for (let at = 0; at < 100_000; at++) db.set(`key:${at}`, 'x'.repeat(40 + ((at + round) % 3) * 30), 5000);
  };
  fill(0);
  const full = store.account.heldBytes;
  expect(full).toBeLessThan(store.account.usedBytes * 1.1);
  for (const round of [1, 2, 3]) fill(round);
  expect(store.account.heldBytes).toBeLessThan(full * 1.1);
  for (let at = 0; at < 100_000; at++) if (at % 20 !== 0) db.delete(`key:${at}`);
  expect(store.account.heldBytes).toBeLessThan(full * 0.15);
  expect(db.get('key:99980')).toBe('x'.repeat(100));
  store.flush(0);
  expect(store.account.heldBytes).toBe(0);
});

test('pages of a large arena close up as others go, while a frozen copy keeps its content', () => {
  const { db, store } = openStore();
  const hash = new HashValue();
  db.set('hash', hash);
  const textOf = (at, round) => `${at}:${round}`.padEnd(at % 2 === 0 ? 2000 : 3000, '.');
  for (let at = 0; at < 30_000; at++) hash.set(`${at}`, textOf(at, 0));
  const frozen = freeze(hash, { isHeld: true });
  for (let at = 0; at < 30_000; at++) at % 7 === 0 ? hash.set(`${at}`, textOf(at, 1)) : hash.delete(`${at}`);
  const isRight = (held, round) =>
    byPosition(held.size, (at) => held.valueAt(at) === textOf(Number(held.keyAt(at)), round)).every(Boolean);
  expect([hash.size, isRight(hash, 1), frozen.size, isRight(frozen, 0)]).toEqual([4286, true, 30_000, true]);
  expect(store.account.heldBytes).toBeLessThan(store.usedBytes * 1.5);
});

test('a container stays right while other writes move its record, and refuses once its key is gone', () => {
  const { db } = openStore();
  for (let at = 0; at < 3000; at++) db.set(`key:${at}`, 'x'.repeat(12));
  db.set('hash', new HashValue());
  const [first, second] = [db.get('hash'), db.get('hash')];
  first.set('a', '1');
  for (let at = 0; at < 3000; at++) db.delete(`key:${at}`);
  for (let at = 0; at < 600; at++) second.set(`field${at}`, `${at}`);
  expect([first.size, first.get('a'), first.get('field599')]).toEqual([601, '1', '599']);
  db.set('hash', 'text');
  expect(() => first.size).toThrow('its key had lost it');
});

test.for([
  ['grows', 3000, 0.9],
  ['shrinks', 20_000, 0.2],
])('a scan meets every key that stays while the keyspace %s', ([, size, shareOfAppends]) => {
  const random = new Random(size);
  const { db } = openStore();
  const unseen = new Set(byPosition(size, (at) => `key${at}`));
  for (const key of unseen) db.set(key, 1);
  let added = 0;
  let cursor = 0;
  do {
    cursor = db.keys.scan(cursor, 50, (at) => unseen.delete(db.keys.keyAt(at)));
    for (let step = 0; step < 30; step++) {
      const key = db.keys.keyAt(random.int(0, db.keys.size - 1));
      if (random.chance(shareOfAppends)) db.set(`new${added++}`, 0);
      else if (db.delete(key)) unseen.delete(key);
    }
  } while (cursor !== 0);
  expect([...unseen]).toEqual([]);
  expect(db.keys.size > size).toBe(shareOfAppends > 0.5);
});
