import { expect, test } from 'vitest';
import { atomisNode, caughtUp } from '../../../node/replication/nodes.js';
import { peerNode } from './redis-node.js';

test('a transaction of Redis 8 with a command that Atomis lacks is never acknowledged', async () => {
  const [primary, replica] = await Promise.all([peerNode('redis8.8-x86'), atomisNode()]);
  await replica.follow(primary);
  await primary.call('SET', 'stock', 5);
  expect(await primary.call('WAIT', 1, 0)).toBe(1);

  await primary.pipeline([['MULTI'], ['DECR', 'stock'], ['ARSET', 'cart', 0, 'item'], ['EXEC']]);
  expect(await primary.call('WAIT', 1, 500)).toBe(0);
  await replica.shows({ master_link_status: 'down', master_link_down_reason: expect.stringContaining('ARSET') });
  expect(await replica.call('GET', 'stock')).toBe('5');
  await primary.shows({ sync_partial_ok: '1', sync_full: '1' });
  expect(await primary.call('WAIT', 1, 100)).toBe(0);

  // The way out that the manual gives.
  await primary.call('DEL', 'cart');
  await replica.call('REPLICAOF', 'NO', 'ONE');
  await replica.follow(primary);
  await caughtUp(primary, replica);
  expect(await replica.call('GET', 'stock')).toBe('4');
});
