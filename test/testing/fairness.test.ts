import assert from 'node:assert/strict';
import { expect, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { IOREDIS } from './support.js';

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const withLock = (lockMs, workMs) => async (redis) => {
  for (let retries = 0; !(await redis.set('lock', 1, 'PX', lockMs, 'NX')); retries++) {
    if (retries === 2) throw new Error('The lock is taken');
    await sleep(100);
  }
  const count = Number(await redis.get('count'));
  await sleep(workMs);
  await redis.set('count', count + 1);
  await redis.del('lock');
};

const counting = (work) => ({
  connect: IOREDIS.connect,
  actors: { A: work, B: work },
  check: async (redis) => assert.equal(await redis.get('count'), '2'),
  samples: 10,
  onProgress() {},
});

test('a failure that only starvation causes says so, and fair scheduling passes', async () => {
  const { failure } = await explore(counting(withLock(10_000, 20)));
  expect(failure.starved).toMatch(/^[AB]$/);
  expect(failure.timeline).toMatch(/keeps . waiting through 2 of .'s retries.*Every fair schedule passes.*fair: true/);
  const fair = await explore({ ...counting(withLock(10_000, 20)), fair: true });
  expect(fair).toMatchObject({ ok: true, exhaustive: false });
  expect(fair.limits).toContainEqual(expect.stringMatching(/^Only fair schedules/));
});

test('sleeps of random length do not upset a fair search', async () => {
  const napper = async (redis) => {
    await sleep(1 + Math.random() * 100);
    await redis.incr('count');
    await redis.incr('count');
  };
  const actors = { A: napper, B: napper, C: napper, D: napper };
  const check = async (redis) => (await redis.get('count')) === '8';
  expect((await explore({ ...counting(napper), actors, check, fair: true })).failure).toBeUndefined();
});

test.each([true, false])('work that outlasts its lock is convicted with no excuse, with fair: %s', async (fair) => {
  const { failure } = await explore({ ...counting(withLock(150, 1000)), fair });
  expect(failure.kind).toBe('check');
  expect(failure.starved).toBeUndefined();
});
