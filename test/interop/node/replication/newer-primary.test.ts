import { expect, onTestFinished, test } from 'vitest';
import { startPeer } from '../../../helpers/processes.js';
import { atomisNode, caughtUp, nodeOf } from '../../../node/replication/nodes.js';

async function newerPrimary(name) {
  const server = await startPeer(name, ['--repl-diskless-sync-delay', '0']);
  onTestFinished(() => server.stop());
  return nodeOf(server);
}

test('a transaction of Redis 8 with a command that Atomis lacks is never acknowledged', async () => {
  const [primary, replica] = await Promise.all([newerPrimary('redis8.0'), atomisNode()]);
  await replica.follow(primary);
  await primary.pipeline([
    ['SET', 'stock', 5],
    ['HSET', 'cart', 'item', 1],
  ]);
  expect(await primary.call('WAIT', 1, 0)).toBe(1);

  await primary.pipeline([['MULTI'], ['DECR', 'stock'], ['HEXPIRE', 'cart', 600, 'FIELDS', 1, 'item'], ['EXEC']]);
  expect(await primary.call('WAIT', 1, 500)).toBe(0);
  await replica.shows({ master_link_status: 'down', master_link_down_reason: expect.stringContaining('HPEXPIREAT') });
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
