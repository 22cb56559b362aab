import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Atomis } from '../../src/index.js';
import { explore } from '../../src/testing/index.js';
import { buyersOf, CLEARED, IOREDIS, lastItem, NODE_REDIS, openWithClient } from './support.js';

const CHARGE_ONCE = "if redis.call('SET', KEYS[1], 1, 'NX') then redis.call('DECRBY', KEYS[2], 10) end";

describe.each([IOREDIS, NODE_REDIS])('through $name', (kind) => {
  const { connect, send } = kind;
  const run = (options) => explore({ connect, onProgress() {}, ...options });
  const chargeOnce = (redis) => send(redis, 'EVAL', CHARGE_ONCE, '2', 'paid', 'balance');
  const chargedOnce = {
    setup: (redis) => redis.set('balance', '100'),
    check: async (redis) => assert.equal(await redis.get('balance'), '90'),
  };
  const buyers = buyersOf(kind);

  describe('one client for all', () => {
    const shared = (wrap = (client) => client) => {
      let client;
      return async (url) => {
        client ??= connect(url);
        return wrap(await client);
      };
    };

    test('a WATCH loop is convicted, and replays', async () => {
      const options = lastItem(kind, buyers['WATCH with MULTI'], 2);
      const { failure } = await explore({ ...options, connect: shared() });
      expect(failure.timeline).toContain('stock: "0" → "-1"');
      const again = await explore({ ...options, connect: shared(), replay: failure.schedule });
      expect(again.failure.error.message).toBe(failure.error.message);
    });

    test('a script passes', async () => {
      expect(await explore({ ...lastItem(kind, buyers.Lua), connect: shared() })).toMatchObject(CLEARED);
    });

    test('is noticed behind a wrapper', async () => {
      const buy = ({ redis }) => buyers['WATCH with MULTI'](redis);
      const { failure } = await run({
        connect: shared((redis) => ({ redis })),
        close: ({ redis }) => (redis.destroy ?? redis.disconnect).call(redis),
        setup: ({ redis }) => redis.set('stock', '1'),
        actors: { A: buy, B: buy },
      });
      expect(failure.kind).toBe('not-serial');
    });

    test('reaches every order of the commands', async () => {
      const seen = new Set();
      const push = (name) => async (redis) => {
        for (const _ of [1, 2]) await send(redis, 'APPEND', 'log', name);
      };
      const check = async (redis) => void seen.add(await redis.get('log'));
      const result = await run({ connect: shared(), actors: { A: push('a'), B: push('b'), C: push('c') }, check });
      expect([result.exhaustive, seen.size]).toEqual([true, 90]);
    });

    test('a blocking command holds up the others', async () => {
      const actors = {
        A: (redis) => send(redis, 'BLPOP', 'jobs', '0'),
        B: (redis) => send(redis, 'RPUSH', 'jobs', 'x'),
      };
      expect((await run({ connect: shared(), actors })).failure.kind).toBe('deadlock');
    });
  });

  describe('tasks inside one actor', () => {
    const both = (pay) => ({
      A: (redis) =>
        Promise.all([
          pay(redis),
          (async () => {
            for (const key of ['user', 'cart', 'address']) await redis.get(key);
            await pay(redis);
          })(),
        ]),
    });

    test('charge twice', async () => {
      const pay = async (redis) => {
        if (await redis.get('paid')) return;
        await redis.set('paid', '1');
        await send(redis, 'DECRBY', 'balance', '10');
      };
      expect((await run({ ...chargedOnce, actors: both(pay) })).failure.timeline).toContain('"90" → "80"');
    });

    test('pass with a script', async () => {
      expect(await run({ ...chargedOnce, actors: both(chargeOnce) })).toMatchObject(CLEARED);
    });

    test('keep the order of the commands of one task, awaited or not', async () => {
      const A = async (redis) => {
        const [first, second] = [redis.get('a'), redis.get('b')];
        await first;
        redis.set('c', '1');
        await second;
        assert.equal(await redis.get('c'), '1');
      };
      expect(await run({ actors: { A } })).toMatchObject(CLEARED);
    });
  });

  describe('a timeout and a retry', () => {
    const retrying = (charge) => ({
      async A(redis) {
        while ((await Promise.race([charge(redis), sleep(50, 'late')])) === 'late');
      },
    });
    const racy = { ...chargedOnce, actors: retrying((redis) => send(redis, 'DECRBY', 'balance', '10')) };

    test('charge twice when a reply is slow', async () => {
      const { failure } = await run({ ...racy, faults: ['slow-reply'] });
      expect(failure.timeline).toMatch(/FAULT: reply slow.*"90" → "80"/s);
      expect((await run({ ...racy, replay: failure.schedule })).failure.timeline).toBe(failure.timeline);
    });

    test('charge twice on a shared client too', async () => {
      const { db, redis } = await openWithClient(kind);
      const { failure } = await explore({ ...racy, on: db, connect: () => redis, faults: ['slow-reply'] });
      expect(failure.timeline).toMatch(/FAULT: reply slow.*"90" → "80"/s);
    });

    test('are not called exhaustive without that fault', async () => {
      expect(await run(racy)).toMatchObject({ exhaustive: false, limits: [expect.stringContaining('slow-reply')] });
    });

    test('pass when the charge is idempotent', async () => {
      expect(await run({ ...racy, actors: retrying(chargeOnce), faults: ['slow-reply'] })).toMatchObject(CLEARED);
    });
  });

  describe('a hold that is scored by the wall clock', () => {
    const HOLD = `redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1])
      if redis.call('EXISTS', KEYS[1], KEYS[2]) > 0 then return 0 end
      return redis.call('ZADD', KEYS[1], ARGV[1] + 1000, ARGV[2])`;
    const CONFIRM = "if redis.call('ZSCORE', KEYS[1], ARGV[1]) then redis.call('RPUSH', KEYS[2], ARGV[1]) end";
    const sale = (confirm) => {
      const buyer = (name, startMs) => async (redis) => {
        await sleep(startMs);
        if (!(await send(redis, 'EVAL', HOLD, '2', 'holds', 'sold', String(Date.now()), name))) return;
        await sleep(2000);
        await confirm(redis, name);
      };
      return run({
        actors: { A: buyer('ann', 0), B: buyer('bob', 1500) },
        check: async (redis) => (await send(redis, 'LLEN', 'sold')) <= 1,
      });
    };

    test('sells twice, and the timeline shows what the script did', async () => {
      const { failure } = await sale((redis, name) => send(redis, 'RPUSH', 'sold', name));
      expect(failure.kind).toBe('check');
      expect(failure.timeline).toContain('↳ EXISTS holds sold');
    });

    test('passes when the hold is checked at the sale', async () => {
      expect(await sale((redis, name) => send(redis, 'EVAL', CONFIRM, '2', 'holds', 'sold', name))).toMatchObject(
        CLEARED,
      );
    });
  });

  test('a command to another instance is reported, and passes once it is brought home', async () => {
    const { redis: other } = await openWithClient(kind);
    const through = (pick) => async (redis) => {
      await redis.get('own');
      await buyers.Lua(pick(redis));
    };
    await other.set('stock', '1');
    const { failure } = await explore(
      lastItem(
        kind,
        through(() => other),
        2,
      ),
    );
    expect(failure).toMatchObject({
      kind: 'unscheduled',
      timeline: expect.stringContaining('A sent EVAL to another server'),
    });
    expect(
      await explore(
        lastItem(
          kind,
          through((redis) => redis),
          2,
        ),
      ),
    ).toMatchObject(CLEARED);
  });

  describe('random ids and times', () => {
    const ordering = (take) => async (redis) => {
      const id = randomUUID();
      await redis.set(`attempt:${id}`, JSON.stringify({ at: new Date(), token: randomBytes(9).toString('base64url') }));
      await sleep(Math.random() * 20);
      if (!(await take(redis))) return 'sold out';
      await redis.set(`order:${id}`, String(Date.now()));
      return id;
    };
    const sell = (take) =>
      run({ setup: (redis) => redis.set('stock', '1'), actors: { A: ordering(take), B: ordering(take) } });

    test('hide no race', async () => {
      const { failure } = await sell(
        async (redis) => (await redis.get('stock')) > 0 && (await redis.decr('stock')) !== null,
      );
      expect(failure.kind).toBe('not-serial');
      expect(failure.timeline).toMatch(/nearest: [AB], then [AB].*"stock" = "-1"/s);
    });

    test('raise no alarm', async () => {
      expect(await sell(buyers.Lua)).toMatchObject(CLEARED);
    });
  });

  test("the timeline has the doctor's findings", async () => {
    const { failure } = await explore(lastItem(kind, buyers['WATCH with a plain pipeline'], 2));
    expect(failure.timeline).toContain('doctor: watch-without-multi');
  });
});

describe('with no check', () => {
  const run = (actors) => explore({ connect: IOREDIS.connect, actors, onProgress() {} });

  test('a lost update is shown beside the nearest serial order', async () => {
    const add = async (redis) => void (await redis.set('count', Number(await redis.get('count')) + 1));
    const { failure } = await run({ A: add, B: add });
    expect(failure.error.message.split('\n').slice(2)).toEqual([
      'this schedule │ nearest: A, then B',
      '──────────────┼───────────────────',
      '"count" = "1" │ "count" = "2"',
    ]);
  });

  test('one random id for two actors differs from two', async () => {
    const take = async (redis) => {
      await redis.set('last', randomUUID());
      return redis.get('last');
    };
    expect((await run({ A: take, B: take })).failure.kind).toBe('not-serial');
  });

  test('an actor may wait for a later one', async () => {
    const actors = { A: (redis) => redis.blpop('jobs', 0), B: (redis) => redis.rpush('jobs', 'x') };
    expect(await run(actors)).toMatchObject(CLEARED);
  });
});

test('the clocks follow sleeps inside actors, and are real again afterwards', async () => {
  const [realDate, realNow] = [Date, performance.now];
  const read = () => [Date.now(), Date.parse(new Date().toISOString()), performance.now()];
  const A = async (redis) => {
    const before = read();
    await sleep(3_600_000);
    await redis.get('key');
    for (const until = Date.now() + 5; Date.now() < until; );
    return read().map((now, at) => Math.round((now - before[at]) / 1000));
  };
  const check = (_redis, outcomes) => assert.deepEqual(outcomes.A, [3600, 3600, 3600]);
  expect(await explore({ connect: IOREDIS.connect, actors: { A }, check })).toMatchObject(CLEARED);
  expect([Date, performance.now]).toEqual([realDate, realNow]);
});

test('work that is put off until after an actor returns is named as not run', async () => {
  const A = async (redis) => {
    await redis.get('stock');
    setTimeout(() => redis.decr('stock'), 10);
  };
  const { limits } = await explore({ connect: IOREDIS.connect, actors: { A } });
  expect(limits).toEqual([expect.stringContaining('A returned with a timer still set')]);
});

test('another server is named as not varied, also over a connection that was open before', async () => {
  const server = createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const socket = createConnection(server.address().port, '127.0.0.1');
  onTestFinished(() => {
    socket.destroy();
    server.close();
  });
  await once(socket, 'connect');
  const A = (redis) => redis.get('key').then(() => socket.write('charge') && once(socket, 'data'));
  const { limits } = await explore({ connect: IOREDIS.connect, actors: { A } });
  expect(limits).toEqual([expect.stringContaining('A talked to another server')]);
});

test('an embedded connection inside an actor is reported', async () => {
  const db = await Atomis.open();
  onTestFinished(() => db.close());
  const A = (redis) => redis.get('key').then(() => db.connect().call('DECR', 'stock'));
  const { failure } = await explore({ connect: IOREDIS.connect, actors: { A } });
  expect(failure.error.message).toContain('A sent DECR on an embedded connection');
});
