import assert from 'node:assert/strict';
import { describe, expect, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { buyersOf, CLEARED, IOREDIS, IOREDIS_5, lastItem } from './support.js';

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
