// Explores the service as it is, racy and then mended: npx tsx examples/tickets/explore.ts
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { Atomis } from 'atomis';
import { explore } from 'atomis/testing';
import { Redis } from 'ioredis';
import { createApp, holdWithSet, holdWithWatch } from './app.js';

const db = await Atomis.open();
const redis = new Redis((await db.listen()).url);

for (const hold of [holdWithWatch, holdWithSet]) {
  const server = createApp(redis, hold).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/seats/12A/hold`;
  const request = (buyer: string) => async (): Promise<number> => {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(url, { method: 'POST', headers, body: JSON.stringify({ buyer }) })).status;
  };

  const result = await explore({ on: db, actors: { ann: request('ann'), bob: request('bob') } });
  console.log(`${hold.name}: ${result.ok ? `passed, exhaustive: ${result.exhaustive}` : result.failure.timeline}\n`);
  server.close();
}

await redis.quit();
await db.close();
