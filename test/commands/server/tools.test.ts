import { expect, test } from 'vitest';
import { DurationHistogram } from '../../../src/engine/duration-histogram.js';
import { atomisNode } from '../../node/replication/nodes.js';

const failure = (text) => expect.stringMatching(new RegExp(`^-.*${text}`));

test('a timed call stands for the untimed ones before it', () => {
  const histogram = new DurationHistogram();
  histogram.add(2 ** 20 / 1e6, 1);
  histogram.add(2 ** 10 / 1e6, 257);
  expect(histogram.cumulative(300)).toEqual([
    [2 ** 10, 299],
    [2 ** 20, 300],
  ]);
});

test('LATENCY HISTOGRAM counts every call, until CONFIG RESETSTAT', async () => {
  const { call, pipeline } = await atomisNode();
  await pipeline([...Array(300).fill(['GET', 'a']), ['DEBUG', 'SLEEP', '0.01'], ['CONFIG', 'GET', 'port']]);
  const [name, [, calls, , buckets], , [, , , slow], child] = await call(
    'LATENCY',
    'HISTOGRAM',
    'GET',
    'debug',
    'config',
  );
  expect([name, calls, buckets.at(-1), child]).toEqual(['get', 300, 300, 'config|get']);
  expect(slow[0]).toBeGreaterThanOrEqual(16_908);
  await call('CONFIG', 'RESETSTAT');
  expect(await call('LATENCY', 'HISTOGRAM', 'get')).toEqual([]);
});

test('INFO has true values for clients, scripts, denials and fields', async () => {
  const node = await atomisNode();
  await (await node.connect()).call('SUBSCRIBE', 'news');
  const requests = ['WATCH a b', 'SCRIPT LOAD return(1)', 'AUTH nobody x', 'HSET h f 1 g 1', 'HEXPIRE h 99 FIELDS 1 f'];
  await node.pipeline(requests.map((line) => line.split(' ')));
  const info = await node.info();
  expect(info).toMatchObject({
    pubsub_clients: '1',
    watching_clients: '1',
    total_watched_keys: '2',
    used_memory_scripts_eval: '9',
    acl_access_denied_auth: '1',
    db0: 'keys=1,expires=0,avg_ttl=0,subexpiry=1',
    mem_fragmentation_ratio: (info.used_memory_rss / info.used_memory).toFixed(2),
  });
});

test('MEMORY DOCTOR tells of data that nears maxmemory', async () => {
  const { call, info } = await atomisNode();
  expect(await call('MEMORY', 'DOCTOR')).toMatch(/^No memory problem/);
  await call('CONFIG', 'SET', 'maxmemory', (await info()).used_memory);
  expect(await call('MEMORY', 'DOCTOR')).toMatch(/beyond which writes are refused/);
});

/** A key that was last used 100 seconds ago, and whether a request counts as a use of it. */
async function usesOf(node) {
  await node.call('HSET', 'key', 'field', 1);
  return async (...request) => {
    node.engine.store.databases[0].setStamp('key', node.engine.store.recency.stampOfIdleSeconds(100));
    await node.call(...request);
    return (await node.call('OBJECT', 'IDLETIME', 'key')) < 100;
  };
}

test('under CLIENT NO-TOUCH only TOUCH counts as a use, and only for that client', async () => {
  const node = await atomisNode();
  const isUse = await usesOf(node);
  await (await node.connect()).call('CLIENT', 'NO-TOUCH', 'ON');
  expect(await isUse('HLEN', 'key')).toBe(true);
  await node.call('CLIENT', 'NO-TOUCH', 'ON');
  expect(await isUse('HLEN', 'key')).toBe(false);
  expect(await isUse('EVAL', "redis.call('hlen', 'key')", 0)).toBe(false);
  expect(await isUse('TOUCH', 'key')).toBe(true);
  await node.call('RESET');
  expect(await isUse('HLEN', 'key')).toBe(true);
});

test('the lrm policies go by the last write', async () => {
  const node = await atomisNode();
  expect(await node.call('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lrm')).toBe('OK');
  const isUse = await usesOf(node);
  expect([await isUse('HLEN', 'key'), await isUse('HINCRBY', 'key', 'field', 1)]).toEqual([false, true]);
});

test('a command that blocks enters SLOWLOG when its wait ends', async () => {
  const node = await atomisNode({ 'slowlog-log-slower-than': 0 });
  const popped = (await node.connect()).call('BLPOP', 'jobs', 0);
  await node.shows({ blocked_clients: '1' });
  const logged = async () => (await node.call('SLOWLOG', 'GET', -1)).map((entry) => entry[3][0]);
  expect(await logged()).not.toContain('BLPOP');
  await node.call('RPUSH', 'jobs', 1);
  await popped;
  expect((await logged()).slice(0, 2)).toEqual(['BLPOP', 'RPUSH']);
});

test('CLIENT KILL MAXAGE closes the older connections', async () => {
  const node = await atomisNode();
  const old = await node.connect();
  node.engine.clients.get(await old.call('CLIENT', 'ID')).createdAtMs -= 1_000_000;
  expect(await node.call('CLIENT', 'KILL', 'MAXAGE', 900, 'SKIPME', 'no')).toBe(1);
  await old.closed;
});

test('CLUSTER SLOT-STATS counts keys', async () => {
  const { call } = await atomisNode({ 'cluster-enabled': true });
  await call('MSET', 'a', 1, '{a}b', 2);
  const full = [15_495, ['key-count', 2]];
  expect(await call('CLUSTER', 'SLOT-STATS', 'ORDERBY', 'key-count', 'LIMIT', 2)).toEqual([
    full,
    [0, ['key-count', 0]],
  ]);
  expect(await call('CLUSTER', 'SLOT-STATS', 'SLOTSRANGE', 15_495, 15_495)).toEqual([full]);
  expect(await call('CLUSTER', 'SLOT-STATS', 'SLOTSRANGE', 2, 1)).toEqual(failure('greater than end slot'));
});

test('a Valkey replica redirects a client that has asked for it', async () => {
  const [primary, replica] = [await atomisNode({ compat: 'valkey-9' }), await atomisNode({ compat: 'valkey-9' })];
  await replica.follow(primary);
  const redirect = `-REDIRECT 127.0.0.1:${primary.port}\r\n`;
  const requests = ['GET a', 'CLIENT CAPA redirect', 'GET a', 'READONLY', 'GET a', 'SET a 1'];
  const replies = await replica.pipeline(requests.map((line) => line.split(' ')));
  expect(replies).toEqual(['$-1\r\n', '+OK\r\n', redirect, '+OK\r\n', '$-1\r\n', redirect]);
});

test("Valkey's LATENCY LATEST adds the sum and the count", async () => {
  const { call } = await atomisNode({ compat: 'valkey-8', 'latency-monitor-threshold': 20 });
  await call('DEBUG', 'SLEEP', '0.03');
  const [, , , longestMs, totalMs, count] = (await call('LATENCY', 'LATEST')).find(([event]) => event === 'command');
  expect([longestMs >= 29, totalMs >= longestMs, count >= 1]).toEqual([true, true, true]);
});

test("what Atomis lacks of Valkey's is refused, and never ignored", async () => {
  const { call } = await atomisNode({ compat: 'valkey-9' });
  expect(await call('ACL', 'SETUSER', 'shop', 'db=1')).toEqual(failure('cannot limit a user to some databases'));
  expect(await call('COMMANDLOG', 'LEN', 'large-reply')).toEqual(failure('does not have the large-reply log'));
  expect(await call('CONFIG', 'SET', 'import-mode', 'yes')).toEqual(failure("only 'no' is supported"));
});

test("rules for Redis 8's modules are kept", async () => {
  const { call } = await atomisNode();
  expect(await call('ACL', 'SETUSER', 'shop', '+@json', '-ft.search')).toBe('OK');
  expect((await call('ACL', 'GETUSER', 'shop'))[5]).toBe('-@all +@json -ft.search');
});
