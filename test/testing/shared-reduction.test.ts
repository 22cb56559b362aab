import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { seededRandom } from '../../src/testing/search/sampling.js';
import { CLEARED, IN_MEMORY, openWithClient } from './support.js';

const CASE_COUNT = Number(process.env.ATOMIS_SHARED_CASES ?? 12);

const OPERATIONS = [
  (redis, key) => redis.get(key),
  (redis, key) => redis.incr(key),
  (redis, key) => redis.watch(key),
  (redis) => redis.unwatch(),
  (redis, key) => redis.multi().incr(key).exec(),
  (redis, key) => redis.pipeline().incr(key).get('y').exec(),
  (redis, key) => Promise.all([redis.incr(key).then(() => redis.get('x')), redis.get(key).then(() => redis.incr('x'))]),
];

async function outcomesOf(options) {
  const seen = new Set();
  const check = (_conn, outcomes) => void seen.add(JSON.stringify(outcomes));
  expect(await explore({ ...options, check, onProgress() {} })).toMatchObject(CLEARED);
  return [...seen].sort();
}

test.each(Array.from({ length: CASE_COUNT }, (_, seed) => seed))(
  'on a shared client, the reduced search reaches every outcome of program %i',
  async (seed) => {
    const { db, redis } = await openWithClient(IN_MEMORY);
    const own = redis.duplicate();
    await own.ping();
    const random = seededRandom(seed);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const actorOf = (client, length, operations) => {
      const steps = Array.from({ length }, () => [pick(operations), pick(['x', 'y'])]);
      return async () => {
        const replies = [];
        for (const [operation, key] of steps) replies.push(await operation(client, key));
        return replies;
      };
    };
    const short = OPERATIONS.slice(0, -1);
    const actors = {
      A: actorOf(redis, 2, short),
      B: actorOf(redis, 1, OPERATIONS),
      C: actorOf(pick([redis, own]), 1, short),
    };
    expect(await outcomesOf({ on: db, actors })).toEqual(await outcomesOf({ on: db, actors, reduce: false }));
  },
);

test('a race on a key with a random name is not taken for steps that cannot meet', async () => {
  const { db, redis } = await openWithClient(IN_MEMORY);
  let key;
  const setup = () => {
    key = `order:${randomUUID()}`;
  };
  const add = async () => [await redis.incr(key), await redis.incr(key)];
  expect(await outcomesOf({ on: db, setup, actors: { A: add, B: add } })).toHaveLength(6);
});
