import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createAdapter } from '@socket.io/redis-adapter';
import { Redis } from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import Redlock from 'redlock';
import { Server } from 'socket.io';
import { io } from 'socket.io-client';
import { expect, onTestFinished, test } from 'vitest';
import { serverForTest } from '../../helpers/server.js';

const run = async (...args) => (await promisify(execFile)(...args)).stdout;

function clientOf({ url }) {
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  return redis;
}

test('rate-limiter-flexible admits exactly its points', async () => {
  const limiter = new RateLimiterRedis({ storeClient: clientOf(await serverForTest()), points: 5, duration: 60 });
  const outcomes = await Promise.allSettled(Array.from({ length: 20 }, () => limiter.consume('user')));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(5);
  expect((await limiter.get('user')).consumedPoints).toBe(20);
});

test('redlock holds, extends and releases a lock over three instances', async () => {
  const servers = await Promise.all([serverForTest(), serverForTest(), serverForTest()]);
  const redlock = new Redlock(servers.map(clientOf), { retryCount: 0 });
  const lock = await (await redlock.lock('door', 60_000)).extend(90_000);
  await expect(redlock.lock('door', 60_000)).rejects.toThrow(/attempts to lock/);
  await lock.unlock();
  expect((await redlock.lock('door', 60_000)).resource).toEqual(['door']);
});

test("Socket.IO's adapter carries a broadcast between two servers", async () => {
  const redis = await serverForTest();
  const [first, second] = await Promise.all(
    [1, 2].map(async () => {
      const http = createServer().listen(0, '127.0.0.1');
      await once(http, 'listening');
      const subscriber = clientOf(redis);
      const server = new Server(http, { adapter: createAdapter(clientOf(redis), subscriber) });
      onTestFinished(async () => {
        await server.close();
        await subscriber.ping();
      });
      await subscriber.ping();
      return { server, port: http.address().port };
    }),
  );
  const browser = io(`http://127.0.0.1:${second.port}`, { transports: ['websocket'], reconnection: false });
  await new Promise((resolve) => browser.once('connect', resolve));
  const news = new Promise((resolve) => browser.once('news', resolve));
  first.server.emit('news', { sold: 1 });
  expect(await news).toEqual({ sold: 1 });
  expect(await first.server.fetchSockets()).toHaveLength(1);
});

test("Debian's python3-redis never oversells with a WATCH retry loop", async () => {
  const script = fileURLToPath(new URL('watch_retry.py', import.meta.url));
  expect(await run('/usr/bin/python3', [script, (await serverForTest()).port])).toBe('100 0\n');
});

test('redis-cli and redis-benchmark work', async () => {
  const { port } = await serverForTest();
  await run('redis-benchmark', ['-p', port, '-n', 500, '-P', 5, '-q', 'INCR', 'n']);
  expect(await run('redis-cli', ['-p', port, '-3', 'GET', 'n'])).toBe('500\n');
});
