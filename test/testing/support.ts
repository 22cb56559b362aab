import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import { Redis as Redis5 } from 'ioredis5';
import { createClient } from 'redis';
import { onTestFinished } from 'vitest';
import { Atomis } from '../../src/index.js';

export const CLEARED = { ok: true, exhaustive: true };

const BUY_SCRIPT = `if tonumber(redis.call('GET', KEYS[1])) < 1 then return 0 end
redis.call('DECR', KEYS[1]) redis.call('RPUSH', KEYS[2], 'order') return 1`;

export const ioredisKind = (name, Class) => ({
  name,
  connect: (url) => new Class(url),
  send: (redis, ...args) => redis.call(...args),
  commit: async (redis) => (await redis.multi().decr('stock').rpush('orders', 'order').exec()) !== null,
  pipeline: (redis) => redis.pipeline().decr('stock').rpush('orders', 'order').exec(),
  script: (redis) => redis.eval(BUY_SCRIPT, 2, 'stock', 'orders'),
});

export const IOREDIS = ioredisKind('ioredis 6', Redis);
export const IOREDIS_5 = ioredisKind('ioredis 5', Redis5);
export const nodeRedisKind = (name, create) => ({
  name,
  connect: (url) => create({ url }).connect(),
  send: (redis, ...args) => redis.sendCommand(args),
  commit: (redis) =>
    redis
      .multi()
      .decr('stock')
      .rPush('orders', 'order')
      .exec()
      .then(
        () => true,
        (error) => (error.constructor.name === 'WatchError' ? false : Promise.reject(error)),
      ),
  pipeline: (redis) => redis.multi().decr('stock').rPush('orders', 'order').execAsPipeline(),
  script: (redis) => redis.eval(BUY_SCRIPT, { keys: ['stock', 'orders'] }),
});
export const NODE_REDIS = nodeRedisKind('node-redis 6', createClient);
export const IN_MEMORY = { ...IOREDIS, name: 'ioredis with no port', attach: (db) => new Redis(db.ioredisOptions()) };
export const KINDS = [IOREDIS, IOREDIS_5, NODE_REDIS];

const inStock = async (redis) => Number(await redis.get('stock')) > 0;

/** The ways to buy the last item. */
export const buyersOf = (kind) => ({
  async 'GET then DECR'(redis) {
    if (!(await inStock(redis))) return;
    await redis.decr('stock');
    await kind.send(redis, 'RPUSH', 'orders', 'order');
  },
  async 'MULTI alone'(redis) {
    if (await inStock(redis)) await kind.commit(redis);
  },
  async 'WATCH with a plain pipeline'(redis) {
    await redis.watch('stock');
    if (await inStock(redis)) await kind.pipeline(redis);
    await redis.unwatch();
  },
  async 'WATCH after the read'(redis) {
    if (!(await inStock(redis))) return;
    await redis.watch('stock');
    await kind.commit(redis);
  },
  async 'WATCH with MULTI'(redis) {
    do {
      await redis.watch('stock');
      if (!(await inStock(redis))) return void (await redis.unwatch());
    } while (!(await kind.commit(redis)));
  },
  Lua: kind.script,
});

/** Buyers named A, B and so on want the one item, and exactly one must get it. */
export const lastItem = (kind, buy, buyerCount = 3) => ({
  connect: kind.connect,
  setup: (redis) => redis.set('stock', '1'),
  actors: Object.fromEntries([...'ABCDEF'.slice(0, buyerCount)].map((name) => [name, buy])),
  async check(redis) {
    assert.equal(await redis.get('stock'), '0');
    assert.equal(await kind.send(redis, 'LLEN', 'orders'), 1);
  },
  onProgress() {},
});

/** An instance with a client that is connected already, as an application has it. Both end with the test. */
export async function openWithClient(kind, options) {
  const db = await Atomis.open(options);
  const redis = await (kind.attach?.(db) ?? kind.connect((await db.listen()).url));
  onTestFinished(() => {
    (redis.destroy ?? redis.disconnect).call(redis);
    return db.close();
  });
  await redis.ping();
  return { db, redis };
}
