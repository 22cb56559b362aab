import { once } from 'node:events';
import { FlowProducer, Queue, QueueEvents, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { embeddedForTest } from '../../helpers/embedded.js';

const WAIT_MS = 30_000;

describe.each(['TCP', 'no port'])('BullMQ over %s', (way) => {
  async function openQueue() {
    const { db } = await embeddedForTest();
    const findings = new Set();
    db.onFinding(({ kind }) => findings.add(kind));
    const address = way === 'TCP' ? { host: '127.0.0.1', port: (await db.listen()).port } : db.ioredisOptions();
    const connection = new Redis({ ...address, maxRetriesPerRequest: null });
    onTestFinished(() => connection.disconnect());
    const open = (Class, ...args) => {
      const opened = new Class(...args, { connection, prefix: '{app}' });
      onTestFinished(() => opened.close());
      return opened;
    };
    const done = [];
    const work = (processor = () => {}) =>
      open(Worker, 'jobs', processor).on('completed', (job) => done.push(job.name));
    const finished = async (count) => {
      await vi.waitUntil(() => done.length >= count, WAIT_MS);
      // BullMQ builds job keys inside its scripts, which is a true finding. A slow machine may add another.
      expect([...findings].filter((kind) => kind !== 'slow-script')).toEqual(['undeclared-key']);
      return done;
    };
    return { queue: open(Queue, 'jobs'), open, work, finished };
  }

  test('runs jobs by priority, and delayed ones when they are due', async () => {
    const { queue, work, finished } = await openQueue();
    await queue.add('low', {}, { priority: 9 });
    await queue.add('high', {}, { priority: 1 });
    work();
    await finished(2);
    const addedAtMs = Date.now();
    await queue.add('delayed', {}, { delay: 200 });
    expect(await finished(3)).toEqual(['high', 'low', 'delayed']);
    expect(Date.now() - addedAtMs).toBeGreaterThanOrEqual(200);
  });

  test('retries with back-off, and reports through events', async () => {
    const { queue, open, work } = await openQueue();
    const events = await open(QueueEvents, 'jobs');
    await events.waitUntilReady();
    const progress = once(events, 'progress');
    work(async (job) => {
      if (job.attemptsMade < 2) throw new Error('not yet');
      await job.updateProgress(50);
      return { attempts: job.attemptsMade + 1, text: job.data.text };
    });
    const job = await queue.add('flaky', { text: '订单' }, { attempts: 3, backoff: { type: 'fixed', delay: 20 } });
    expect(await job.waitUntilFinished(events)).toEqual({ attempts: 3, text: '订单' });
    expect((await progress)[0].data).toBe(50);
  });

  test('repeats on a schedule', async () => {
    const { queue, work, finished } = await openQueue();
    await queue.upsertJobScheduler('tick', { every: 100, limit: 3 });
    work();
    expect(await finished(3)).toEqual(['tick', 'tick', 'tick']);
  });

  test('runs a parent after its children, with their results', async () => {
    const { open, work, finished } = await openQueue();
    const children = [1, 2].map((value) => ({ name: 'child', queueName: 'jobs', data: { value } }));
    await open(FlowProducer).add({ name: 'parent', queueName: 'jobs', children });
    let results;
    work(async (job) => {
      if (job.name === 'parent') results = Object.values(await job.getChildrenValues()).sort();
      return job.data.value;
    });
    expect([await finished(3), results]).toEqual([
      ['child', 'child', 'parent'],
      [1, 2],
    ]);
  });
});
