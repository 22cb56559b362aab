import { describe, expect, test } from 'vitest';
import { assertNoRaces, explore, RaceError } from '../../src/testing/index.js';
import { buyersOf, IOREDIS, lastItem, NODE_REDIS } from './support.js';

const WRONG = ['GET then DECR', 'MULTI alone', 'WATCH with a plain pipeline', 'WATCH after the read'];

describe.each([IOREDIS, NODE_REDIS])('three buyers through $name', (kind) => {
  test.each(WRONG)('convicts %s with the fewest switches, and replays it', async (way) => {
    const options = lastItem(kind, buyersOf(kind)[way]);
    const { ok, exhaustive, failure } = await explore(options);
    expect({ ok, exhaustive }).toEqual({ ok: false, exhaustive: false });
    expect(failure).toMatchObject({ kind: 'check', switches: 3, error: { code: 'ERR_ASSERTION' } });
    const again = await explore({ ...options, replay: failure.schedule });
    expect(again).toMatchObject({ schedules: 1, failure: { timeline: failure.timeline } });
  });

  test.each(['WATCH with MULTI', 'Lua'])('clears %s', async (way) => {
    expect(await explore(lastItem(kind, buyersOf(kind)[way]))).toMatchObject({ ok: true, exhaustive: true });
  });
});

test('the asserting form throws the timeline', async () => {
  const thrown = await assertNoRaces(lastItem(IOREDIS, buyersOf(IOREDIS)['MULTI alone'], 2)).catch((error) => error);
  expect(thrown).toBeInstanceOf(RaceError);
  expect(thrown.message).toContain('stock: "0" → "-1"');
  expect(thrown.message).toContain(`replay: '${thrown.schedule}'`);
  expect(thrown.cause.code).toBe('ERR_ASSERTION');
});

test('the timeline names the step that broke a watch, and lines up wide text', async () => {
  const { failure } = await explore({
    connect: IOREDIS.connect,
    actors: {
      甲: async (redis) => (await redis.watch('库存')) && redis.multi().set('库存', '\x1b[2J').exec(),
      B: (redis) => redis.set('库存', '😀'),
    },
    check: (_redis, outcomes) => outcomes.甲 !== null,
    replay: 'a.b.a*3',
  });
  expect(failure.timeline.split('\n').slice(2, -2)).toEqual([
    '# │ 甲                          │ B                │ changes',
    '──┼─────────────────────────────┼──────────────────┼──────────────────────────',
    '1 │ WATCH 库存 → OK             │                  │',
    '2 │                             │ SET 库存 😀 → OK │ 库存: nil → "😀"',
    "  │                             │ returned 'OK'    │ breaks 甲's watch on 库存",
    '3 │ MULTI → OK                  │                  │',
    '4 │ SET 库存 \\u{1b}[2J → QUEUED │                  │',
    '5 │ EXEC → nil                  │                  │',
    '  │ returned null               │                  │',
  ]);
});

test('past the bound it samples by seed, and does not claim to be exhaustive', async () => {
  const buyers = buyersOf(IOREDIS);
  const safe = await explore({ ...lastItem(IOREDIS, buyers['WATCH with MULTI']), maxSchedules: 3, samples: 10 });
  expect(safe).toEqual({
    ok: true,
    exhaustive: false,
    limits: ['The search stopped at maxSchedules (3).'],
    schedules: 13,
  });
  const sample = () =>
    explore({ ...lastItem(IOREDIS, buyers['GET then DECR']), maxSchedules: 1, samples: 30, seed: 7 });
  const [first, second] = [await sample(), await sample()];
  expect(first.ok).toBe(false);
  expect(second.failure.schedule).toBe(first.failure.schedule);
});
