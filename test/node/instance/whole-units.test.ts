// A script or EXEC runs to its end or leaves nothing, and what was accepted fits again. MEMORY_TEST_SCALE=8 is slow.
import { describe, expect, test } from 'vitest';
import { folderForTest } from '../../helpers/connected.js';
import { containerForTest, numbers, ROLLED_BACK, runInHost, smallServerForTest } from '../../helpers/small-heap.js';

const SCALE = Number(process.env.MEMORY_TEST_SCALE ?? 1);
const HEAP = `--max-old-space-size=${32 * SCALE}`;
const DURABLE = ['--appendonly', 'yes'];
const JOB_COUNT = 200_000 * SCALE;
const QUEUE_JOBS = `for i = 1, ${JOB_COUNT} do redis.call('ZADD', 'q', i, ('j'):rep(100) .. i) end`;
const FILL_HEAP = 'local t = {} while true do t[#t + 1] = {} end';

async function exec(client, ...requests) {
  await Promise.all([['MULTI'], ...requests].map((request) => client.call(...request)));
  return client.call('EXEC');
}

/** Runs `write` on a durable primary, and expects `read` to give the same on its replica and after a crash. */
async function expectToFitAgain(start, write, read) {
  const dir = folderForTest();
  const primary = await start([...DURABLE, '--repl-diskless-sync-delay', '0'], { dir });
  const replica = await start(['--replicaof', '127.0.0.1', `${primary.port}`]);
  const [client, follower] = await Promise.all([primary.connect(), replica.connect()]);
  await client.call('SET', 'linked', 1);
  await expect.poll(() => follower.call('GET', 'linked'), { timeout: 20_000 }).toBe('1');
  await write(client);
  const held = await read(client);
  await expect.poll(() => read(follower), { timeout: 30_000 * SCALE, interval: 200 }).toEqual(held);
  await primary.stop();
  expect(await read(await (await start(DURABLE, { dir })).connect())).toEqual(held);
  return held;
}

describe('with a small heap', { timeout: 60_000 * SCALE }, () => {
  const start = (flags, options) => smallServerForTest(flags, HEAP, options);

  test('a payout that runs out of memory moves no money, and tells nobody', async () => {
    const dir = folderForTest();
    const server = await start(DURABLE, { dir });
    const [client, watcher, subscriber] = await Promise.all(numbers(3).map(server.connect));
    await client.call('SET', 'bank', 4e6);
    await watcher.call('WATCH', 'bank');
    await subscriber.call('SUBSCRIBE', 'news');
    const payout = `redis.call('DECRBY', 'bank', 4e6) redis.call('PUBLISH', 'news', 'paid')
      for i = 1, 30000 do redis.call('INCRBY', 'user:' .. i, 10) end
      pcall(function() ${FILL_HEAP} end) return 'caught'`;
    expect((await client.call('EVAL', payout, 0)).message).toMatch(ROLLED_BACK);
    expect(await exec(watcher, ['GET', 'bank'], ['DBSIZE'])).toEqual(['4000000', 1]);
    await client.call('PUBLISH', 'news', 'first');
    expect(await subscriber.next()).toContain('first');
    await server.stop();
    const restarted = await (await start(DURABLE, { dir })).connect();
    expect(await exec(restarted, ['GET', 'bank'], ['DBSIZE'])).toEqual(['4000000', 1]);
  });

  test('a script that runs out of memory takes its whole transaction back', async () => {
    const client = await (await start()).connect();
    const reply = await exec(client, ['SELECT', 1], ['SET', 'a', 1], ['EVAL', FILL_HEAP, 0], ['SET', 'b', 1]);
    expect(reply.message).toMatch(ROLLED_BACK);
    expect(await client.call('INFO', 'keyspace')).not.toContain('keys=');
    expect(await client.call('CLIENT', 'INFO')).toContain(' db=0 ');
  });

  test('a queue is archived whole, and never deleted undelivered', async () => {
    const client = await (await start()).connect();
    await client.call('EVAL', QUEUE_JOBS, 0);
    expect((await exec(client, ['ZRANGE', 'q', 0, -1], ['DEL', 'q'])).message).toMatch(ROLLED_BACK);
    const drain = "local jobs = redis.pcall('ZRANGE', 'q', 0, -1) redis.call('DEL', 'q') return jobs";
    expect((await client.call('EVAL', drain, 0)).message).toMatch(ROLLED_BACK);
    expect(await exec(client, ['ZUNIONSTORE', 'archive', 1, 'q'], ['DEL', 'q'])).toEqual([JOB_COUNT, 1]);
  });

  test('an embedded transaction whose reply cannot be handed over leaves nothing', () => {
    const code = `
      await conn.call('EVAL', "for i = 1, 400000 do redis.call('RPUSH', 'q', i) end", 0);
      const drain = "local t = {} for i = 1, 400000 do t[i] = redis.call('LPOP', 'q') end return t";
      await conn.call('EVAL', drain, 0).catch((thrown) => console.log(thrown.message));
      await conn.call('MULTI');
      await conn.call('LRANGE', 'q', 0, -1);
      await conn.call('DEL', 'q');
      await conn.call('EXEC').catch((thrown) => console.log(thrown.message));
      console.log(await conn.call('LLEN', 'q'));`;
    const rolledBack = expect.stringMatching(ROLLED_BACK);
    expect(runInHost(code).split('\n')).toEqual([rolledBack, rolledBack, '400000']);
  });

  test('one script of many HINCRBYs fits again', async () => {
    const script = `for i = 1, ${JOB_COUNT} do redis.call('HINCRBY', 'counts', 'field:' .. i, 1) end`;
    const write = (client) => client.call('EVAL', script, 0);
    expect(await expectToFitAgain(start, write, (client) => client.call('HLEN', 'counts'))).toBe(JOB_COUNT);
  });

  test('strings that were built by APPEND fit again', async () => {
    const count = 500 * SCALE;
    const script = "for i = 1, 4 do redis.call('APPEND', KEYS[1], ('x'):rep(20000)) end";
    const write = (client) => Promise.all(numbers(count, 1).map((key) => client.call('EVAL', script, 1, key)));
    expect(await expectToFitAgain(start, write, (client) => client.call('STRLEN', count))).toBe(80_000);
  });

  test('one message that was pushed to many lists fits again', async () => {
    const script = `for round = 1, ${10 * SCALE} do for i = 1, 1000 do redis.call('RPUSH', i, ARGV[1]) end end`;
    const write = (client) => client.call('EVAL', script, 0, 'x'.repeat(4096));
    expect(await expectToFitAgain(start, write, (client) => client.call('LLEN', 1000))).toBe(10 * SCALE);
  });
});

describe('in a container', { timeout: 60_000 * SCALE }, () => {
  const start = (flags, options) => containerForTest(192 * SCALE, flags, options);

  test('a script that writes without end leaves nothing, and writes go on', async () => {
    const client = await (await start(DURABLE)).connect();
    await client.call('SET', 'kept', 'old');
    const fill = "redis.call('DEL', 'kept') for i = 1, 1e8 do redis.pcall('HSET', i, 'field', ARGV[1]) end";
    expect((await client.call('EVAL', fill, 0, 'x'.repeat(1000))).message).toMatch(ROLLED_BACK);
    expect(await exec(client, ['GET', 'kept'], ['DBSIZE'], ['SET', 'new', 1])).toEqual(['old', 1, 'OK']);
  });

  test('a small transaction that copies a lot leaves nothing', async () => {
    const client = await (await start()).connect();
    await client.call('SETRANGE', 'large', 2e6, 'x');
    const copies = numbers(200 * SCALE).map((key) => ['COPY', 'large', key]);
    expect((await exec(client, ...copies, ['DEL', 'large'])).message).toMatch(ROLLED_BACK);
    expect(await client.call('KEYS', '*')).toEqual(['large']);
  });

  test('all that was accepted before the first refusal fits again', async () => {
    const script = "for i = 1, 200 do redis.call('RPUSH', i, ARGV[1]) end";
    const write = async (client) => {
      let reply = null;
      while (reply === null) reply = await client.call('EVAL', script, 0, 'x'.repeat(4096));
      expect(reply.message).toMatch(/^OOM/);
    };
    expect(await expectToFitAgain(start, write, (client) => client.call('LLEN', 200))).toBeGreaterThan(40 * SCALE);
  });
});
