import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Queue, Worker } from 'bullmq';
import express from 'express';
import Fastify from 'fastify';
import { Mutex, Semaphore } from 'redis-semaphore';
import { createClient as createClient4 } from 'redis4';
import Redlock from 'redlock';
import supertest from 'supertest';
import { describe, expect, onTestFinished, test } from 'vitest';
import { transact } from '../../../src/client/index.js';
import { explore } from '../../../src/testing/index.js';
import { buyersOf, CLEARED, IOREDIS, NODE_REDIS, openWithClient } from '../../testing/support.js';

async function serve(handle) {
  const app = express().post('/buy', express.json(), (_request, response) =>
    handle().then(() => response.send('done')),
  );
  const server = app.listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return server;
}

/** Each starts an application around a handler, and gives a function that makes one request of it. */
const CALLERS = {
  async supertest(handle) {
    const server = await serve(handle);
    return () => supertest(server).post('/buy').send({ item: 'hat' }).expect(200);
  },
  async fetch(handle) {
    const url = `http://127.0.0.1:${(await serve(handle)).address().port}/buy`;
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' };
    return async () => (await fetch(url, request)).text();
  },
  async inject(handle) {
    const app = Fastify().post('/buy', () => handle().then(() => 'done'));
    onTestFinished(() => app.close());
    return () => app.inject({ method: 'POST', url: '/buy', payload: { item: 'hat' } });
  },
};

describe.each([IOREDIS, NODE_REDIS])('an application with one $name client', (kind) => {
  async function exploreShop(caller, buy, options = {}) {
    const { db, redis } = await openWithClient(kind);
    await redis.set('stock', '1');
    const request = await CALLERS[caller](() => buy(redis));
    const check = async () => assert.equal(await redis.get('stock'), '0');
    return explore({ on: db, actors: { A: request, B: request }, check, stallMs: 10_000, onProgress() {}, ...options });
  }

  describe.each(Object.keys(CALLERS))('called by %s', (caller) => {
    test('is convicted of a WATCH loop', async () => {
      const { failure } = await exploreShop(caller, buyersOf(kind)['WATCH with MULTI']);
      expect(failure.timeline).toContain('stock: "0" → "-1"');
    });

    test("passes with a script, and its handler's sleep takes no time", async () => {
      const buy = (redis) => sleep(3_600_000).then(() => kind.script(redis));
      expect(await exploreShop(caller, buy)).toMatchObject({ ...CLEARED, limits: [], schedules: 2 });
    });
  });

  test.each(['supertest', 'fetch'])('passes with no check, and whole responses of %s as outcomes', async (caller) => {
    expect(await exploreShop(caller, kind.script, { check: undefined })).toMatchObject(CLEARED);
  });

  test('a client of a library that it does not know is not called exhaustive', async () => {
    const { db } = await openWithClient(kind);
    const redis = await createClient4({ url: (await db.listen()).url }).connect();
    onTestFinished(() => redis.disconnect());
    const add = () => redis.incr('count');
    const { limits } = await explore({ on: db, actors: { A: add, B: add } });
    expect(limits).toEqual([expect.stringContaining('in the order in which they wrote')]);
  });

  test('passes with transact, which opens more connections', async () => {
    const buy = (redis) =>
      transact(redis, ['stock'], async (conn, multi) => {
        if (Number(await conn.get('stock')) > 0) multi.decr('stock');
      });
    expect((await exploreShop('fetch', buy, { maxSchedules: 200, samples: 20 })).failure?.timeline).toBeUndefined();
  });
});

test('a command that escapes through a library that it does not know is reported', async () => {
  const { db } = await openWithClient(IOREDIS);
  const other = await createClient4({ url: (await db.listen()).url }).connect();
  onTestFinished(() => other.disconnect());
  const A = (redis) => redis.get('own').then(() => other.decr('stock'));
  const { failure } = await explore({ connect: IOREDIS.connect, actors: { A } });
  expect(failure.error.message).toContain('A sent a command to another server');
});

test('the example convicts the racy service, and passes the mended one', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'examples/tickets/explore.ts']);
  expect(stdout).toMatch(/holdWithWatch: No order.*returned 201.*holdWithSet: passed, exhaustive: true/s);
});

describe.each(['a client each', 'one client'])('with %s, there is no false alarm for', (sharing) => {
  async function expectPass(options) {
    const { db, redis } = await openWithClient(IOREDIS);
    const clients = sharing === 'one client' ? { on: db, connect: () => redis } : { connect: IOREDIS.connect };
    const result = await explore({ ...clients, maxSchedules: 30, samples: 10, onProgress() {}, ...options });
    expect(result.failure?.timeline).toBeUndefined();
    expect(result.schedules).toBeGreaterThan(1);
  }
  const add = async (redis) => void (await redis.set('count', Number(await redis.get('count')) + 1));

  test('redlock', async () => {
    const work = async (redis) => {
      const lock = await new Redlock([redis]).lock('lock', 10_000);
      await add(redis);
      await lock.unlock();
    };
    await expectPass({ actors: { A: work, B: work }, fair: true });
  });

  test.each([
    ['mutex', (redis) => new Mutex(redis, 'lock')],
    ['semaphore', (redis) => new Semaphore(redis, 'lock', 1)],
  ])("redis-semaphore's %s", async (_name, lockOn) => {
    const work = async (redis) => {
      const lock = lockOn(redis);
      await lock.acquire();
      await add(redis);
      await lock.release();
    };
    await expectPass({ actors: { A: work, B: work } });
  });

  const enqueue = async (redis) => {
    const queue = new Queue('mail', { connection: redis });
    await queue.add('welcome', { to: 'ann' }, { jobId: 'welcome-ann' });
    await queue.close();
  };

  test("BullMQ's producers", async () => {
    await expectPass({ actors: { A: enqueue, B: enqueue }, maxSchedules: 8, samples: 4 });
  });

  test("BullMQ's workers", async () => {
    const work = async (redis) => {
      redis.options.maxRetriesPerRequest = null;
      const worker = new Worker('mail', null, { connection: redis });
      const job = await worker.getNextJob('token', { block: false });
      if (job) {
        await redis.incr('sent');
        await job.moveToCompleted('sent', 'token', false);
      }
      await worker.close();
    };
    const check = async (redis) => assert.equal(await redis.get('sent'), '1');
    await expectPass({ setup: enqueue, actors: { A: work, B: work }, check, maxSchedules: 8, samples: 4 });
  });
});
