import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { buyersOf, CLEARED, IN_MEMORY, IOREDIS, NODE_REDIS, openWithClient } from './support.js';

describe.each([IOREDIS, IN_MEMORY, NODE_REDIS])('on an instance that $name is connected to', (kind) => {
  async function shop(way, options) {
    const { db, redis } = await openWithClient(kind, options);
    redis.on('error', () => {});
    await redis.set('stock', '1');
    const buy = () => buyersOf(kind)[way](redis);
    const check = async (conn) => assert.equal(await conn.call('LLEN', 'orders'), 1);
    return { db, redis, options: { on: db, actors: { A: buy, B: buy }, check, onProgress() {} } };
  }

  test('a shared WATCH loop is convicted, and the instance and its client are as before', async () => {
    const { db, redis, options } = await shop('WATCH with MULTI');
    const { failure } = await explore(options);
    expect(failure.timeline).toContain('stock: "0" → "-1"');
    expect((await explore({ ...options, replay: failure.schedule })).failure.timeline).toBe(failure.timeline);
    expect(await redis.incr('stock')).toBe(2);
    expect(await db.connect().call('KEYS', '*')).toEqual(['stock']);
  });

  test("a script passes, with the application's own client in setup and check", async () => {
    const { redis, options } = await shop('Lua');
    const setup = () => redis.set('stock', '5');
    const check = async () => assert.equal(await redis.get('stock'), '3');
    expect(await explore({ ...options, setup, check })).toMatchObject(CLEARED);
  });

  test('a lost reply is survived by the client, and shown', async () => {
    const { redis, options } = await shop('Lua');
    const check = async () => assert.equal(await redis.get('count'), '1');
    const { failure } = await explore({
      ...options,
      actors: { A: () => redis.incr('count') },
      check,
      faults: ['lost-reply'],
    });
    expect(failure.timeline).toContain('FAULT: reply lost');
    expect(await redis.get('stock')).toBe('1');
  });

  test('an actor may open a connection of its own, and block on it', async () => {
    const { redis, options } = await shop('Lua');
    const A = async () => {
      const own = redis.duplicate();
      if (kind === NODE_REDIS) await own.connect();
      await kind.send(own, 'BLPOP', 'jobs', '0');
      await own.quit();
    };
    const actors = { A, B: () => kind.send(redis, 'RPUSH', 'jobs', 'x') };
    expect(await explore({ ...options, actors, check: undefined })).toMatchObject(CLEARED);
  });

  test('its database, scripts and functions are kept', async () => {
    const { redis, options } = await shop('Lua');
    await redis.select(2);
    await redis.set('count', '10');
    const sha = await kind.send(redis, 'SCRIPT', 'LOAD', "return redis.call('INCR', KEYS[1])");
    const library = "#!lua name=lib\nredis.register_function('add', function(k) return redis.call('INCR', k[1]) end)";
    await kind.send(redis, 'FUNCTION', 'LOAD', library);
    const actors = {
      A: () => kind.send(redis, 'EVALSHA', sha, '1', 'count'),
      B: () => kind.send(redis, 'FCALL', 'add', '1', 'count'),
    };
    const check = (_conn, { A, B }) => A + B === 23;
    expect(await explore({ ...options, actors, check })).toMatchObject(CLEARED);
  });
});

test('a client that connects only on first use, has a password and remembers its scripts', async () => {
  const { db } = await openWithClient(IN_MEMORY);
  await db.connect().call('CONFIG', 'SET', 'requirepass', 'secret');
  const redis = new Redis((await db.listen()).url, { lazyConnect: true, password: 'secret' });
  onTestFinished(() => redis.disconnect());
  redis.defineCommand('add', { numberOfKeys: 1, lua: "return redis.call('INCR', KEYS[1])" });
  const add = () => redis.add('count');
  expect(await explore({ on: db, actors: { A: add, B: add } })).toMatchObject({ ...CLEARED, schedules: 2 });
});

test('refuses what it cannot take over', async () => {
  const { db, redis } = await openWithClient(IN_MEMORY);
  const actors = { A: () => redis.get('key') };
  await expect(explore({ actors })).rejects.toThrow('Give connect');
  await expect(explore({ on: {}, actors })).rejects.toThrow('on takes an open instance');
  const popped = redis.blpop('jobs', 0);
  await expect(explore({ on: db, actors })).rejects.toThrow('is blocked');
  await db.connect().call('RPUSH', 'jobs', 'x');
  expect(await popped).toEqual(['jobs', 'x']);
});
