// Moves money exactly once, however often the request is sent.
import assert from 'node:assert/strict';
import { balanceKey, transfer } from 'atomis/client';
import { createClient } from 'redis';
import { openServer } from './server.js';

const server = await openServer();
const redis = await createClient({ url: server.url, keyPrefix: server.keyPrefix }).connect();
const [ann, bob] = [balanceKey('bank', 'ann'), balanceKey('bank', 'bob')];
await redis.mSet({ [ann]: '10000', [bob]: '0' });

const rent = { ledger: 'bank', from: 'ann', to: 'bob', amount: 7500, requestId: 'rent-march' };
for (const outcome of await Promise.all([transfer(redis, rent), transfer(redis, rent)])) {
  assert.deepEqual(outcome, { status: 'transferred', fromBalance: 2500n, toBalance: 7500n });
}
assert.equal((await transfer(redis, { ...rent, requestId: 'rent-april' })).status, 'insufficient-funds');
console.log(`Ann has ${await redis.get(ann)} cents and Bob has ${await redis.get(bob)}`);

await redis.close();
await server.close();
