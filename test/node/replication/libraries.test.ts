import { expect, test, vi } from 'vitest';
import { serverForTest } from '../../helpers/server.js';

test("a primary's library that does not load leaves the replica's data in place", async () => {
  const [primary, replica] = [await serverForTest(), await serverForTest()];
  vi.spyOn(primary.engine.libraries, 'sources').mockReturnValue(['#!lua name=broken\nreturn +']);
  const client = await replica.connect();
  await client.call('SET', 'kept', 'yes');
  await client.call('REPLICAOF', '127.0.0.1', primary.port);
  await vi.waitUntil(() => replica.log.join().includes('a function library does not load'), 20_000);
  expect(await client.call('GET', 'kept')).toBe('yes');
});
