import { expect, test } from 'vitest';
import { caughtUp, LIBRARY } from '../../../node/replication/nodes.js';
import { section } from './manual.js';

test('adding a replica', async () => {
  const manual = await section('Add a replica');
  await manual.step();
  expect(await manual.step()).toBe('OK\n1\n5\n');
  expect(manual.blocks).toEqual([]);
});

test('Sentinel promotes an Atomis replica, which has the functions and not the scripts', async () => {
  const manual = await section('Fail over with Sentinel');
  await manual.step();
  const [primary, replica, sentinel] = await Promise.all([7000, 7001, 26_379].map(manual.node));
  // Sentinel waits four of these before it demotes a returning primary.
  expect(await sentinel.call('SENTINEL', 'DEBUG', 'publish-period', 100, 'info-period', 200)).toBe('OK');
  await primary.call('SET', 'stock', 10);
  await primary.call('FUNCTION', 'LOAD', LIBRARY);
  const sha = await primary.call('SCRIPT', 'LOAD', "return redis.call('DECR', KEYS[1])");
  expect(await primary.call('EVALSHA', sha, 1, 'stock')).toBe(9);

  await manual.step();
  expect(await replica.call('FCALL', 'sell', 1, 'stock')).toBe(8);
  expect(await replica.call('EVALSHA', sha, 1, 'stock')).toMatch(/^-NOSCRIPT/);

  await manual.step();
  await caughtUp(replica, primary);
  expect(await primary.call('FCALL_RO', 'left', 1, 'stock')).toBe('8');
  expect(manual.blocks).toEqual([]);
});

test('moving to Redis under load loses no acknowledged write', async () => {
  const manual = await section('Move to Redis or Valkey');
  await manual.step();
  const atomis = await manual.node(7000);
  await atomis.call('FUNCTION', 'LOAD', LIBRARY);
  let acknowledged = 0;
  const refusal = (async () => {
    for (;;) {
      const reply = await atomis.call('FCALL', 'sell', 1, 'stock');
      if (typeof reply !== 'number') return reply;
      acknowledged++;
    }
  })();
  await manual.step();
  await manual.step();
  expect(await refusal).toMatch(/^-READONLY/);
  const redis = await manual.node(7001);
  expect(await redis.call('FCALL', 'sell', 1, 'stock')).toBe(-acknowledged - 1);
  await caughtUp(redis, atomis);
  expect(await atomis.call('GET', 'stock')).toBe(`${-acknowledged - 1}`);
  expect(manual.blocks).toEqual([]);
});

test('going on to a cluster keeps every key, and the functions on each node', async () => {
  const manual = await section('Go on to a cluster');
  await manual.step();
  const keys = Array.from({ length: 200 }, (_, index) => `stock:${index}`);
  await (await manual.node(7000)).pipeline([['FUNCTION', 'LOAD', LIBRARY], ...keys.map((key) => ['SET', key, 5])]);
  while (manual.blocks.length > 0) await manual.step();
  const held = [];
  for (const node of await Promise.all([7001, 7002].map(manual.node))) {
    const own = await node.call('KEYS', '*');
    expect(await node.call('FCALL', 'sell', 1, own[0])).toBe(4);
    held.push(own);
  }
  expect(held.flat().sort()).toEqual(keys.sort());
});
