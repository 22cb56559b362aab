import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { PITFALLS } from '../../../src/features/doctor/pitfalls.js';
import { embeddedForTest, send } from '../../helpers/embedded.js';

const script = (source, ...keys) => ['EVAL', source, keys.length, ...keys];
const only =
  (...requests) =>
  ({ a }) =>
    send(a, ...requests);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const commit = (...keys) => ['MULTI', ...keys.map((key) => `INCR ${key}`), 'EXEC'];

const contended =
  (count) =>
  async ({ a, b }) => {
    for (let round = 0; round < count; round++) {
      await send(a, 'WATCH k', 'GET k');
      await send(b, 'INCR k');
      await send(a, 'MULTI', 'INCR k', 'EXEC');
    }
  };

const borrowed =
  (...onReturn) =>
  async ({ db, a, b }) => {
    await send(a, 'WATCH p', 'GET p', ...onReturn);
    db.clock.advance(5000);
    await send(b, 'SET p 1');
    await send(a, 'MULTI', 'SET q 1', 'EXEC');
  };

const spin = (ms) =>
  script(`local function now() local t = redis.call('TIME') return t[1] * 1e3 + t[2] / 1e3 end
  local stop = now() + ${ms} while now() < stop do end`);

/** For each kind: traffic that provokes it, and a correct twin. */
const TRAFFIC = {
  'half-applied-transaction': [
    only('MULTI', 'SET k x', 'INCR k', 'EXEC'),
    only('MULTI', 'SET k x', 'INCR k', 'EXEC ATOMIC'),
  ],
  'half-applied-script': [
    only(script("redis.call('SET', KEYS[1], 'x') error('late')", 'k')),
    only(script("if true then error('early') end redis.call('SET', KEYS[1], 'x')", 'k')),
  ],
  'overlapping-watch': [
    only('WATCH k', 'WATCH k', 'GET k', 'GET k', ...commit('k'), ...commit('k')),
    only('WATCH k', 'GET k', ...commit('k'), 'WATCH k', 'GET k', ...commit('k'), ...commit('k')),
  ],
  'watch-without-multi': [only('WATCH k', 'GET k', 'SET k 1'), only('WATCH k', 'GET k', 'MULTI', 'SET k 1', 'EXEC')],
  'watch-inside-multi': [only('MULTI', 'WATCH k', 'EXEC'), only('WATCH k', 'MULTI', 'EXEC')],
  'stale-watch': [borrowed(), borrowed('UNWATCH')],
  'exec-without-multi': [only('EXEC'), only('MULTI', 'EXEC')],
  'hot-key': [contended(3), contended(1)],
  'undeclared-key': [only(script("redis.call('GET', 'k')")), only(script("redis.call('GET', KEYS[1])", 'k'))],
  'cross-slot': [only('MULTI', 'GET a', 'GET b', 'EXEC'), only('MULTI', 'GET {t}a', 'GET {t}b', 'EXEC')],
  'lost-fraction': [only(script('return {9.99}')), only(script('return {tostring(9.99), 10 / 2}'))],
  'lost-array-tail': [only(script('return {1, nil, 3}')), only(script('return {1, false, 3, nil}'))],
  'literal-variants': [
    only(...times(6, (index) => script(`return 'order ${index}'`))),
    only(...times(6, (index) => [...script('return ARGV[1]'), index])),
  ],
  'slow-script': [only(spin(130)), only(spin(0))],
};

async function kindsFoundIn(traffic) {
  const world = await embeddedForTest();
  const events = new Set();
  world.db.onFinding(({ kind }) => events.add(kind));
  await traffic(world);
  expect(new Set(world.db.findings().map(({ kind }) => kind))).toEqual(events);
  return { kinds: [...events], report: await send(world.a, 'ATOMIS DOCTOR') };
}

test.each(Object.keys(PITFALLS))('%s is found, and not in its correct twin', async (kind) => {
  const [faulty, correct] = TRAFFIC[kind];
  const { kinds, report } = await kindsFoundIn(faulty);
  expect(kinds).toEqual([kind]);
  expect(report).toContain(`Fix: ${PITFALLS[kind].fix}`);
  expect(await kindsFoundIn(correct)).toEqual({ kinds: [], report: 'No pitfalls seen so far.\n' });
});

test.each([
  [true, ['WATCH a', 'WATCH b', 'GET a', 'GET b', ...commit('a'), ...commit('b')]],
  [true, ['WATCH k', 'WATCH k', 'UNWATCH', ...commit('k')]],
  [true, ['WATCH k', 'WATCH k', ...commit('k'), 'WATCH j', ...commit('k')]],
  [false, ['WATCH {t}a', 'GET {t}a', 'WATCH {t}b', ...commit('{t}a', '{t}b'), ...commit('{t}b')]],
  [false, ['WATCH a', 'WATCH b', 'UNWATCH', ...commit('a')]],
  [false, ['WATCH k', 'WATCH k', ...commit('k'), 'WATCH k', ...commit('k')]],
])('overlap is %s for %j', async (isOverlap, requests) => {
  expect((await kindsFoundIn(only(...requests))).kinds).toEqual(isOverlap ? ['overlapping-watch'] : []);
});

test.each([
  ['one shared ioredis client', 100, ['overlapping-watch']],
  ['a client each', 50, []],
])('two buyers for each of 50 seats with %s get %i holds', async (sharing, holdCount, expected) => {
  const { kinds } = await kindsFoundIn(async ({ db }) => {
    const clients = times(sharing === 'a client each' ? 100 : 1, () => new Redis(db.ioredisOptions()));
    const hold = async (buyer) => {
      const [redis, seat] = [clients[buyer % clients.length], `seat:${buyer % 50}`];
      await redis.watch(seat);
      if (await redis.get(seat)) return redis.unwatch().then(() => false);
      return (await redis.multi().set(seat, buyer).exec()) !== null;
    };
    expect((await Promise.all(times(100, hold))).filter(Boolean)).toHaveLength(holdCount);
    for (const redis of clients) redis.disconnect();
  });
  expect(kinds).toEqual(expected);
});

test('a key that only guards a transaction is no stale watch', async () => {
  const guarded = async ({ a, b }) => {
    await send(a, 'WATCH open', 'GET open');
    await send(b, 'SET open no');
    await send(a, 'MULTI', 'INCR sold', 'EXEC');
  };
  expect((await kindsFoundIn(guarded)).kinds).toEqual([]);
});

test('keeps a bounded number of subjects, the frequent ones among them, until it is reset', async () => {
  const { db, a } = await embeddedForTest();
  const unguarded = (key) => send(a, ['WATCH', key], ['SET', key, 1], 'UNWATCH');
  for (let index = 0; index < 500; index++) await unguarded(index % 5 === 0 ? 'line\nbreak' : `rare:${index}`);
  expect(db.findings().length).toBeLessThanOrEqual(64);
  expect(db.findings()[0]).toMatchObject({ subject: '"line\\nbreak"', count: 100 });
  await send(a, 'ATOMIS DOCTOR RESET');
  expect(db.findings()).toEqual([]);
});
