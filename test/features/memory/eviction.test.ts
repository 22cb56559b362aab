import { expect, test } from 'vitest';
import { usedMemoryBytes } from '../../../src/engine/memory.js';
import { connected, infoOf } from '../../helpers/connected.js';

const VALUE = 'x'.repeat(1000);
const keysOf = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

/** 100 keys that are used and last long, 100 that are neither, and 100 that never expire. */
async function filled(policy) {
  const server = await connected({ 'maxmemory-policy': policy });
  const { call, engine } = server;
  const each = (prefix, command, ...args) => Promise.all(keysOf(prefix, 100).map((key) => call(command, key, ...args)));
  engine.clock.freeze();
  await each('hot', 'SET', VALUE, 'EX', 9000);
  await each('cold', 'SET', VALUE, 'EX', 1000);
  await each('kept', 'SET', VALUE);
  engine.clock.advance(30_000);
  engine.readClock();
  await each('hot', 'GET');
  const left = (prefix) => call('EXISTS', ...keysOf(prefix, 100));
  const shrinkBy = async (byteCount) => {
    await call('CONFIG', 'SET', 'maxmemory', usedMemoryBytes(engine) - byteCount);
    await expect.poll(() => usedMemoryBytes(engine) <= engine.settings.maxmemory).toBe(true);
  };
  return { ...server, left, shrinkBy };
}

test.each(['allkeys-lru', 'allkeys-lfu', 'volatile-lru', 'volatile-lfu', 'volatile-ttl'])(
  '%s spares hot keys',
  async (policy) => {
    const { left, shrinkBy, client } = await filled(policy);
    await shrinkBy(40_000);
    const [hot, cold, kept] = [await left('hot'), await left('cold'), await left('kept')];
    expect(hot).toBeGreaterThan(95);
    expect(kept === 100).toBe(policy.startsWith('volatile'));
    expect((await infoOf(client)).evicted_keys).toBe(String(300 - hot - cold - kept));
  },
);

test('allkeys-random takes keys of every kind', async () => {
  const { left, shrinkBy } = await filled('allkeys-random');
  await shrinkBy(150_000);
  for (const prefix of ['hot', 'cold', 'kept']) expect(await left(prefix)).toBeLessThan(90);
});

test('volatile-random refuses writes once only lasting keys are left', async () => {
  const { call, left } = await filled('volatile-random');
  await call('CONFIG', 'SET', 'maxmemory', 1);
  await expect.poll(async () => String(await call('SET', 'a', 1))).toMatch(/OOM command not allowed/);
  expect([await left('hot'), await left('cold'), await left('kept')]).toEqual([0, 0, 100]);
});

test('an eviction trips a watch, is announced, and is logged as a DEL', async () => {
  const { call, connect, engine } = await connected({ 'maxmemory-policy': 'allkeys-lru' });
  const [other, subscriber] = [await connect(), await connect()];
  const effects = [];
  await call('CONFIG', 'SET', 'notify-keyspace-events', 'Ee');
  await subscriber.call('SUBSCRIBE', '__keyevent@0__:evicted');
  for (const step of [['SET', 'stock', 1], ['WATCH', 'stock'], ['MULTI']]) await call(...step);
  engine.unit.effectsCommitted.listen((committed) => effects.push(committed.map(({ args }) => args)));
  await other.call('CONFIG', 'SET', 'maxmemory', 1);
  expect(await subscriber.next()).toMatch(/evicted\r\n\$5\r\nstock\r\n$/);
  expect(await call('EXEC')).toBe(null);
  expect(effects).toEqual([[['DEL', 'stock']]]);
});

test('nothing is evicted inside a transaction or a script', async () => {
  const { call, engine } = await connected({ 'maxmemory-policy': 'allkeys-random' });
  await call('CONFIG', 'SET', 'maxmemory', usedMemoryBytes(engine) + 5000);
  await call('MULTI');
  await call('EVAL', "for i = 1, 20 do redis.call('SET', i, ARGV[1]) end", 0, VALUE);
  await call('DBSIZE');
  expect(await call('EXEC')).toEqual([null, 20]);
  await expect.poll(() => call('DBSIZE')).toBeLessThan(5);
});
