import { createClient } from 'redis';
import { expect, test, vi } from 'vitest';

test('node-redis cannot send', { timeout: 5000 }, async () => {
  const client = await createClient({ url: process.env.REDIS_URL }).connect();
  vi.useFakeTimers({ toFake: ['Date', 'setImmediate'] });
  expect(await client.ping()).toBe('PONG');
});
