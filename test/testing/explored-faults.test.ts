import assert from 'node:assert/strict';
import { describe, expect, test } from 'vitest';
import { balanceKey, deductStock, OutcomeUnknownError, stockKeys, transact, transfer } from '../../src/client/index.js';
import { explore } from '../../src/testing/index.js';
import { buyersOf, IOREDIS, IOREDIS_5, lastItem, NODE_REDIS } from './support.js';

const CLEARED = { ok: true, exhaustive: true };

describe.each([IOREDIS, IOREDIS_5])('$name alone', (kind) => {
  test('commits unguarded after a reconnect', async () => {
    const { failure } = await explore({ ...lastItem(kind, buyersOf(kind)['WATCH with MULTI'], 2), faults: ['cut'] });
    expect(failure.timeline).toContain('FAULT: connection cut');
    expect(failure.timeline).toContain('watch ends with its connection');
    expect(failure.timeline).toContain('stock: "0" → "-1"');
  });

  test('runs a script twice after a lost reply', async () => {
    const options = {
      connect: kind.connect,
      actors: { A: (redis) => redis.eval("return redis.call('INCR', KEYS[1])", 1, 'count') },
      check: async (redis) => assert.equal(await redis.get('count'), '1'),
    };
    const { failure } = await explore({ ...options, faults: true });
    expect(failure.schedule).toBe('a-lost.a2');
    expect((await explore({ ...options, replay: failure.schedule })).failure.timeline).toBe(failure.timeline);
  });
});

describe.each([IOREDIS, NODE_REDIS])('with faults on $name', (kind) => {
  const common = { connect: kind.connect, faults: true, maxTimeMs: Infinity, onProgress() {} };

  test('clears transact', async () => {
    const buy = (redis) =>
      transact(redis, ['stock'], async (conn, multi) => {
        if (Number(await conn.get('stock')) > 0) multi.decr('stock');
      }).catch((error) => assert.ok(error instanceof OutcomeUnknownError));
    const check = async (redis) => assert.equal(await redis.get('stock'), '0');
    expect(await explore({ ...lastItem(kind, buy, 2), ...common, check })).toMatchObject(CLEARED);
  });

  test('clears deductStock', async () => {
    const buy = (buyer) => (redis) => deductStock(redis, { item: 'hat', buyer, amount: 2, requestId: buyer });
    const result = await explore({
      ...common,
      setup: (redis) => redis.set(stockKeys('hat').stock, '5'),
      actors: { A: buy('ann'), B: buy('bob') },
      check: async (redis) => assert.equal(await redis.get(stockKeys('hat').stock), '1'),
    });
    expect(result).toMatchObject(CLEARED);
  });

  test('clears transfer', async () => {
    const pay = (from, to, amount) => (redis) => transfer(redis, { ledger: 'l', from, to, amount, requestId: from });
    const keys = ['ann', 'bob'].map((name) => balanceKey('l', name));
    const result = await explore({
      ...common,
      setup: (redis) => kind.send(redis, 'MSET', keys[0], '10', keys[1], '10'),
      actors: { A: pay('ann', 'bob', 3), B: pay('bob', 'ann', 1) },
      check: async (redis) => assert.deepEqual(await kind.send(redis, 'MGET', ...keys), ['8', '12']),
    });
    expect(result).toMatchObject(CLEARED);
  });
});

test('finds a script that is only loaded once', async () => {
  const { failure } = await explore({
    connect: IOREDIS.connect,
    actors: { A: async (redis) => redis.evalsha(await redis.script('LOAD', 'return 1'), 0) },
    faults: ['script-flush'],
  });
  expect(failure).toMatchObject({ kind: 'actor-threw', schedule: 'a.a-flush' });
  expect(failure.error.message).toMatch(/^NOSCRIPT/);
});

test('finds a lock that expires under its holder', async () => {
  const work = async (redis) => {
    if (!(await redis.set('lock', 1, 'PX', 60_000, 'NX'))) return 0;
    await redis.set('count', Number(await redis.get('count')) + 1);
    await redis.del('lock');
    return 1;
  };
  const options = {
    connect: IOREDIS.connect,
    actors: { A: work, B: work },
    check: async (redis, { A, B }) => assert.equal(Number(await redis.get('count')), A + B),
  };
  expect(await explore(options)).toMatchObject(CLEARED);
  const { failure } = await explore({ ...options, faults: ['early-expiry'] });
  expect(failure.timeline).toContain('FAULT: lock expires early');
});
