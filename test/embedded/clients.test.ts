import { Redis } from 'ioredis';
import Redis4 from 'ioredis4';
import { Redis as Redis5 } from 'ioredis5';
import Redis500 from 'ioredis5-oldest';
import Redis600 from 'ioredis6-oldest';
import { createClient } from 'redis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { embeddedForTest } from '../helpers/embedded.js';

const BUY = "if tonumber(redis.call('GET', KEYS[1])) < 1 then return 0 end redis.call('DECR', KEYS[1]) return 1";

describe.each([
  ['6', Redis],
  ['6.0.0', Redis600],
  ['5', Redis5],
  ['5.0.0', Redis500],
  ['4', Redis4],
])('ioredis %s', (_version, Client) => {
  function attach(options) {
    const redis = new Client(options);
    onTestFinished(() => redis.disconnect());
    return redis;
  }

  test.each(['no port', 'TCP'])('sells 100 items to 2,000 buyers over %s', async (way) => {
    const { db } = await embeddedForTest();
    const options = way === 'TCP' ? (await db.listen()).url : db.ioredisOptions();
    const clients = [attach(options), attach(options)];
    await clients[0].set('stock', 100);
    const sales = await Promise.all(Array.from({ length: 2000 }, (_, n) => clients[n % 2].eval(BUY, 1, 'stock')));
    expect([sales.filter(Boolean).length, await clients[1].get('stock')]).toEqual([100, '0']);
  });

  test('with no port carries large values and messages, duplicates, reconnects, and ends with the instance', async () => {
    const { db, a } = await embeddedForTest();
    const redis = attach(db.ioredisOptions());
    const large = 'x'.repeat(20_000_000);
    await redis.set('k', large);
    const copies = await Promise.all([1, 2, 3, 4].map(() => redis.get('k')));
    expect(copies.every((copy) => copy === large)).toBe(true);
    const subscriber = redis.duplicate();
    await subscriber.subscribe('news');
    const message = new Promise((resolve) => subscriber.on('message', (_channel, text) => resolve(text)));
    await redis.publish('news', 'hi');
    expect([await message, await subscriber.quit()]).toEqual(['hi', 'OK']);
    await a.call('CLIENT', 'KILL', 'TYPE', 'normal');
    expect(await redis.ping()).toBe('PONG');
    const ended = new Promise((resolve) => redis.once('end', resolve));
    await db.close();
    await ended;
  });
});

test('node-redis runs a transaction through listen', async () => {
  const { db } = await embeddedForTest();
  const redis = await createClient(await db.listen().then(({ url }) => ({ url }))).connect();
  expect(await redis.multi().set('k', 1).incr('k').exec()).toEqual(['OK', 2]);
  redis.destroy();
});
