// Releases a lock only if it is still ours. A plain DEL would free the lock of whoever took it after ours expired.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { defineScript } from 'atomis/client';
import { createClient } from 'redis';
import { openServer } from './server.js';

const server = await openServer();
const redis = await createClient({ url: server.url, keyPrefix: server.keyPrefix }).connect();

const release = defineScript<[lock: string], [token: string], boolean>(
  "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0",
  { decode: (reply) => reply === 1 },
);

async function acquire(lock: string): Promise<string | undefined> {
  const token = randomUUID();
  const isOurs = await redis.set(lock, token, { condition: 'NX', expiration: { type: 'PX', value: 60_000 } });
  return isOurs ? token : undefined;
}

const slowWorker = await acquire('report');
assert.ok(slowWorker);
assert.equal(await acquire('report'), undefined);

// The slow worker's time runs out, and another one takes over.
await redis.pExpire('report', 0);
const nextWorker = await acquire('report');
assert.ok(nextWorker);

const byFormerHolder = await release.run(redis, ['report'], [slowWorker]);
const byHolder = await release.run(redis, ['report'], [nextWorker]);
console.log(`Released by the former holder: ${byFormerHolder}, by the holder: ${byHolder}`);

await redis.close();
await server.close();
