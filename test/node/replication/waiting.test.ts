import { expect, test } from 'vitest';
import { folderForTest } from '../../helpers/connected.js';
import { atomisNode } from './nodes.js';

/** A primary whose replica has applied nothing since the call. */
async function withStalledReplica(compat) {
  const [primary, replica] = await Promise.all([atomisNode({ compat }), atomisNode({ compat })]);
  await replica.follow(primary);
  expect(await primary.call('WAIT', 1, 0)).toBe(1);
  await replica.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  return primary;
}

test.for([
  ['redis-8.8', 1],
  ['redis-7.0', 0],
])("under %s, WAIT covers another connection's write only where that server does", async ([compat, afterRead]) => {
  const primary = await withStalledReplica(compat);
  const other = await primary.connect();
  await primary.call('SET', 'k', 'v');
  expect(await other.call('WAIT', 1, 20)).toBe(1);
  await other.call('GET', 'k');
  expect(await other.call('WAIT', 1, 20)).toBe(afterRead);
  expect(await primary.call('WAIT', 1, 20)).toBe(0);
});

test('WAITAOF counts a write only once it is synced', async () => {
  const lax = () => atomisNode({ dir: folderForTest(), appendonly: true, appendfsync: 'no' });
  const [primary, replica] = await Promise.all([lax(), lax()]);
  await replica.follow(primary);
  await primary.call('SET', 'k', 'v');
  expect(await primary.call('WAIT', 1, 0)).toBe(1);
  expect((await primary.call('WAITAOF', 1, 1, 20))[0]).toBe(0);
  await primary.call('CONFIG', 'SET', 'appendfsync', 'always');
  expect((await primary.call('WAITAOF', 1, 0, 0))[0]).toBe(1);
  await primary.call('SET', 'k', 'w');
  expect(await primary.call('WAITAOF', 1, 1, 20)).toEqual([1, 0]);
  await replica.call('CONFIG', 'SET', 'appendfsync', 'always');
  expect(await primary.call('WAITAOF', 1, 1, 0)).toEqual([1, 1]);
  expect(await replica.call('WAITAOF', 0, 0, 0)).toMatch(/^-ERR WAITAOF cannot be used with replica/);
});

test('WAITAOF refuses to wait for a log that is off', async () => {
  const node = await atomisNode();
  expect(await node.call('WAITAOF', 1, 0, 0)).toMatch(/appendonly is disabled/);
  expect(await node.call('WAITAOF', 0, 0, 0)).toEqual([0, 0]);
});
