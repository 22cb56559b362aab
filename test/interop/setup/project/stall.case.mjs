import { createClient } from 'redis';
import { expect, test, vi } from 'vitest';

// It hangs. Whoever runs it waits for the explanation, and then stops it.
test('node-redis cannot send', { timeout: 20_000 }, async () => {
  const client = await createClient({ url: process.env.REDIS_URL }).connect();
  vi.useFakeTimers({ toFake: ['Date', 'setImmediate'] });
  expect(await client.ping()).toBe('PONG');
});
