// The same tests for both runners. `timers` is `jest` or `vi`.
const assert = require('node:assert/strict');
const { Queue, Worker } = require('bullmq');
const Redis = require('ioredis');
const { createClient } = require('redis');
const { redis } = require('./app.cjs');

const HOUR_MS = 3_600_000;

async function delayedJob(advance) {
  const connection = { host: process.env.REDIS_HOST, port: Number(process.env.REDIS_PORT) };
  const queue = new Queue('mail', { connection });
  const ranAfterMs = [];
  const startMs = Date.now();
  const worker = new Worker('mail', async () => ranAfterMs.push(Date.now() - startMs), { connection });
  const troubles = [];
  for (const event of ['error', 'failed', 'stalled', 'lockRenewalFailed']) worker.on(event, () => troubles.push(event));
  const completed = new Promise((resolve) => worker.once('completed', resolve));
  await queue.add('remind', {}, { delay: HOUR_MS });
  await atomis.idle();
  assert.equal(ranAfterMs.length, 0);
  await advance();
  await completed;
  await Promise.all([worker.close(), queue.close()]);
  assert.deepEqual([ranAfterMs, troubles], [[HOUR_MS], []]);
}

module.exports = function defineCases({ test, beforeEach, afterEach, timers, faultsOf, explore }) {
  beforeEach(() => void timers.useFakeTimers({ now: 1e12 }));
  afterEach(() => void timers.useRealTimers());

  test("the app's client reaches an instance that no other file has used", async () => {
    assert.equal(await redis.incr('files'), 1);
    assert.equal(await atomis.connect().call('GET', 'files'), '1');
  });

  test('keys expire by the faked date', async () => {
    await redis.set('session', 'ann', 'PXAT', Date.now() + 60_000);
    timers.advanceTimersByTime(59_000);
    assert.equal(await redis.pttl('session'), 1000);
    const count = await redis.dbsize();
    timers.advanceTimersByTime(1001);
    assert.equal(await redis.dbsize(), count - 1);
  });

  test('fake time ends a blocking call, before any later push', async () => {
    const popped = redis.blpop('jobs', 30);
    await atomis.idle();
    timers.advanceTimersByTime(31_000);
    await atomis.connect().call('RPUSH', 'jobs', 'late');
    assert.equal(await popped, null);
  });

  test('a move of fake time comes after a call with no port', async () => {
    const portless = new Redis(atomis.ioredisOptions());
    await portless.ping();
    const popped = portless.blpop('nothing', 30);
    timers.advanceTimersByTime(31_000);
    assert.equal(await popped, null);
  });

  test('node-redis connects and sends, and may be left open', async () => {
    const client = await createClient({ url: process.env.REDIS_URL }).connect();
    const popped = client.blPop('nothing', 30);
    await timers.advanceTimersByTimeAsync(31_000);
    assert.equal(await popped, null);
    assert.equal(await client.sendCommand(['ATOMIS', 'CLOCK', 'NOW']), 1e12 + 31_000);
  });

  test('faults strike the instance', async () => {
    faultsOf(atomis).fail('OOM no room', { command: 'set' });
    await assert.rejects(atomis.connect().call('SET', 'k', 'v'), /OOM no room/);
    const delay = faultsOf(atomis).delay(5, { command: 'set', times: 1 });
    assert.deepEqual([await redis.set('k', 'v'), delay.hits], ['OK', 1]);
  });

  test("the explorer finds a race through the app's own client", async () => {
    timers.useRealTimers();
    const buy = async () => Number(await redis.get('stock')) > 0 && redis.decr('stock');
    const { failure } = await explore({
      on: atomis,
      setup: () => redis.set('stock', 1),
      actors: { A: buy, B: buy },
      check: async () => (await redis.get('stock')) === '0',
    });
    assert.equal(failure?.kind, 'check', failure?.timeline);
  });

  test('a job delayed by an hour runs after one jump', () => delayedJob(() => timers.advanceTimersByTime(HOUR_MS)));

  test('a job has completed by the time that its hour has passed', async () => {
    const connection = { url: process.env.REDIS_URL };
    const [queue, worker] = [new Queue('docs', { connection }), new Worker('docs', async () => {}, { connection })];
    await queue.add('remind', {}, { delay: HOUR_MS });
    await timers.advanceTimersByTimeAsync(HOUR_MS);
    assert.equal(await queue.getCompletedCount(), 1);
    await Promise.all([worker.close(), queue.close()]);
  });

  test('a job keeps its lock while time goes on past it', () =>
    delayedJob(() => timers.advanceTimersByTimeAsync(HOUR_MS + 120_000)));
};
