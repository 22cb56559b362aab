import assert from 'node:assert/strict';
import Redis500 from 'ioredis5-oldest';
import * as redis5 from 'redis5';
import * as redis500 from 'redis5-oldest';
import * as redis600 from 'redis6-oldest';
import { describe, expect, test } from 'vitest';
import {
  balanceKey,
  deductStock,
  OutcomeUnknownError,
  stockKeys,
  transact,
  transfer,
} from '../../../src/client/index.js';
import { explore } from '../../../src/testing/index.js';
import { CLEARED, IOREDIS, ioredisKind, lastItem, NODE_REDIS, nodeRedisKind } from '../../testing/support.js';

describe.each([
  IOREDIS,
  NODE_REDIS,
  ioredisKind('ioredis 5.0.0', Redis500),
  nodeRedisKind('node-redis 5.0.0', redis500.createClient),
  nodeRedisKind('node-redis 5', redis5.createClient),
  nodeRedisKind('node-redis 6.0.0', redis600.createClient),
])('with faults on $name', (kind) => {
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
