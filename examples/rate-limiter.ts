// Lets each user make ten requests a minute, with a function library that is loaded wherever it is missing.
import { randomUUID } from 'node:crypto';
import { defineLibrary } from 'atomis/client';
import { Redis } from 'ioredis';
import { openServer } from './server.js';

const server = await openServer();
const redis = new Redis(server.url, { keyPrefix: server.keyPrefix });

const library = defineLibrary({ file: new URL('./rate-limiter.lua', import.meta.url) });
// The function knows a request that it has let in, so a resend does not count twice.
const admit = library.function<[window: string], [limit: number, windowMs: number, requestId: string], number>(
  'example_admit',
  { decode: Number, idempotent: true },
);

const waitMsFor = (user: string): Promise<number> => admit.run(redis, [`requests:${user}`], [10, 60_000, randomUUID()]);

const waits = await Promise.all(Array.from({ length: 25 }, () => waitMsFor('ann')));
const allowed = waits.filter((waitMs) => waitMs === 0).length;
console.log(`Allowed ${allowed} of ${waits.length} requests`);

await redis.quit();
await server.close();
