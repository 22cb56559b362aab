import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { CLEARED, IOREDIS, KINDS } from './support.js';

const run = (actors, options = {}) => explore({ connect: IOREDIS.connect, actors, onProgress() {}, ...options });
const countIs = (count) => ({ check: async (redis) => assert.equal(await redis.get('count'), String(count)) });

/** Adds one to a count, with something to wait for between the read and the write. */
const addWith = (wait) => async (redis) => {
  await wait();
  const count = Number(await redis.get('count'));
  await wait();
  await redis.set('count', String(count + 1));
};

async function outcomesOf(actors, options = {}) {
  const seen = new Set();
  const result = await run(actors, {
    ...options,
    check: (_redis, outcomes) => void seen.add(JSON.stringify(outcomes)),
  });
  expect(result).toMatchObject(CLEARED);
  return [...seen].sort().map((text) => JSON.parse(text));
}

describe.each(KINDS)('through $name', (kind) => {
  const { connect, send } = kind;

  test('another actor can come between the commands of a pipeline', async () => {
    const actors = {
      A: async (redis) => void (await kind.pipeline(redis)),
      B: (redis) => send(redis, 'EXISTS', 'stock', 'orders'),
    };
    expect(await outcomesOf(actors, { connect })).toEqual([{ B: 0 }, { B: 1 }, { B: 2 }]);
  });

  test('blocked actors are served in either order', async () => {
    const pop = async (redis) => (await send(redis, 'BLPOP', 'jobs', '0'))[1];
    const actors = { A: pop, B: pop, C: async (redis) => void (await send(redis, 'RPUSH', 'jobs', 'x', 'y')) };
    expect(await outcomesOf(actors, { connect })).toEqual([
      { A: 'x', B: 'y' },
      { A: 'y', B: 'x' },
    ]);
  });
});

describe('waiting', () => {
  test.each([
    ['an hour', () => sleep(3_600_000)],
    ['a random time', () => new Promise((resolve) => setTimeout(resolve, Math.random() * 1000))],
    ['an immediate', () => new Promise((resolve) => setImmediate(() => setImmediate(resolve)))],
    ['a file', () => readFile(import.meta.filename)],
  ])('for %s hides no race', async (_name, wait) => {
    const { failure } = await run({ A: addWith(wait), B: addWith(wait) }, countIs(2));
    expect(failure).toMatchObject({ kind: 'check', switches: 2 });
  });

  test('for a web service hides no race', async () => {
    const server = createServer((_request, response) => setTimeout(() => response.end(), 5)).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server, 'listening');
    const add = addWith(async () => (await fetch(`http://127.0.0.1:${server.address().port}`)).text());
    expect((await run({ A: add, B: add }, { ...countIs(2), stallMs: 20_000 })).failure.kind).toBe('check');
  });

  test('lets keys expire and blocking commands time out', async () => {
    const A = async (redis) => {
      await redis.set('key', 1, 'PX', 5000);
      const early = await redis.get('key');
      await sleep(5000);
      return [early, await redis.get('key'), await redis.blpop('nothing', 600)];
    };
    expect(await outcomesOf({ A })).toEqual([{ A: ['1', null, null] }]);
  });

  test.each([
    ['a blocking command that times out', (redis) => redis.blpop('nothing', 1)],
    ['a sleep beside a command', (redis) => Promise.all([sleep(10), redis.ping()])],
  ])('for %s is not called exhaustive, since only its latest end is tried', async (_name, wait) => {
    const A = (redis) => wait(redis).then(() => redis.incr('count'));
    expect(await run({ A, B: (redis) => redis.incr('count') }, countIs(2))).toMatchObject({
      ok: true,
      exhaustive: false,
    });
  });

  test('for a lock ends, and is not called exhaustive since it could go on for ever', async () => {
    const work = async (redis) => {
      while (!(await redis.set('lock', Math.random(), 'NX'))) await sleep(10);
      await addWith(() => {})(redis);
      await redis.del('lock');
    };
    const result = await run({ A: work, B: work }, { ...countIs(2), varyingValues: true, samples: 5 });
    expect(result).toMatchObject({ ok: true, exhaustive: false });
  });

  test('for a message finds that it can be missed, also on a connection that is left open', async () => {
    const A = async (redis) => {
      const subscriber = redis.duplicate();
      await Promise.all([once(subscriber, 'message'), subscriber.subscribe('news')]);
    };
    const { failure } = await run({ A, B: (redis) => redis.publish('news', 'hello') });
    expect(failure).toMatchObject({ kind: 'deadlock', schedule: 'b.a' });
    expect(failure.error.message).toContain('A waits for a message');
  });
});

describe('between schedules', () => {
  test('no data, script, setting or selected database is left', async () => {
    const A = async (redis) => {
      const before = [await redis.dbsize(), (await redis.config('GET', 'maxclients'))[1] === '77'];
      await redis.config('SET', 'maxclients', 77);
      await redis.set('left', 1);
      await redis.select(3);
      return before;
    };
    const B = async (redis) => {
      const [isCached] = await redis.script('EXISTS', 'e0e1f9fabfc9d4800c877a703b823ac0578ff8db');
      await redis.eval('return 1', 0);
      return isCached;
    };
    expect(await outcomesOf({ A, B })).toEqual([{ A: [0, false], B: 0 }]);
  });

  test('a client that remembers something is replaced, and all are closed', async () => {
    const clients = [];
    const connect = (url) => clients[clients.push(IOREDIS.connect(url)) - 1];
    const add = async (redis) => {
      redis.isWarm ??= await redis.ping();
      await redis.incr('count');
    };
    expect(await run({ A: add, B: add }, { ...countIs(2), connect })).toMatchObject(CLEARED);
    expect(new Set(clients.map(({ status }) => status))).toEqual(new Set(['end']));
  });
});

describe('reports', () => {
  const get = (redis) => redis.get('key');
  const pollForEver = async (redis) => {
    while (!(await get(redis)));
  };
  const sleepForEver = async () => {
    for (;;) await sleep(1000);
  };
  const yieldForEver = async () => {
    for (;;) await new Promise(setImmediate);
  };
  let counter = 0;

  test.each([
    ['deadlock', /A is blocked in BLPOP jobs 0/, (redis) => redis.blpop('jobs', 0)],
    ['actor-threw', /A threw: boom/, (redis) => get(redis).then(() => Promise.reject('boom'))],
    ['never-ends', /A did not end within 50 steps/, pollForEver],
    ['never-ends', /A did not end within 50 sleeps/, sleepForEver],
    ['never-ends', /A keeps busy/, yieldForEver, { stallMs: 500 }],
    ['never-ends', /A never ends/, () => new Promise(() => {}), { stallMs: 500 }],
    ['never-ends', /A script does not end/, (redis) => redis.eval('while true do end', 0), { stallMs: 500 }],
    ['not-repeatable', /A does not repeat itself.* sent SET own \d/, (redis) => redis.set('own', counter++)],
    ['not-repeatable', /does not fit at step 2/, get, { replay: 'a*2' }],
  ])('%s: %s', async (kind, words, A, options = {}) => {
    const { ok, exhaustive, failure } = await run({ A, B: get }, { maxSteps: 50, ...options });
    expect({ ok, exhaustive, kind: failure.kind }).toEqual({ ok: false, exhaustive: false, kind });
    expect(failure.timeline).toMatch(words);
  });

  test('an actor that differs only the first time does not pass', async () => {
    let runs = 0;
    expect((await run({ A: (redis) => redis.get(runs++ === 0 ? 'a' : 'b') })).failure.kind).toBe('not-repeatable');
  });

  test('actors that go past their own client are scheduled all the same, and those that send nothing do not pass', async () => {
    let shared;
    const setup = (redis) => {
      shared = redis;
    };
    const add = addWith(() => {});
    expect((await run({ A: add, B: () => add(shared) }, { setup, ...countIs(2) })).failure.kind).toBe('check');
    expect((await run({ A: () => {} })).failure.kind).toBe('unscheduled');
  });

  test('bad options and a failing setup reject', async () => {
    await expect(run({ A: get }, { chek() {} })).rejects.toThrow("Unknown option 'chek'");
    await expect(run({})).rejects.toThrow('actors must hold');
    await expect(run({ A: get }, { faults: ['typo'] })).rejects.toThrow('faults must be');
    await expect(run({ A: get }, { maxSchedules: -1 })).rejects.toThrow(RangeError);
    await expect(run({ A: get }, { replay: 'a..b' })).rejects.toThrow('not a schedule');
    await expect(run({ A: get }, { setup: (redis) => redis.call('nope') })).rejects.toThrow('unknown command');
  });
});
