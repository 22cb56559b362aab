import { Cluster } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCluster } from '../../src/testing/index.js';
import { RawClient } from '../helpers/raw-client.js';

async function open(options) {
  const cluster = await openCluster({ primaries: 3, ...options });
  onTestFinished(() => cluster.close());
  return cluster;
}

const at = ({ host, port }) => `${host}:${port}`;

test('a slot moves in stages, with its expiry, also behind a password', async () => {
  const cluster = await open({ replicas: 1, config: { requirepass: 'sésame' } });
  const redis = new Cluster(cluster.nodes, { redisOptions: { password: 'sésame' } });
  onTestFinished(() => redis.disconnect());
  cluster.clock.freeze();
  await redis.mset('{b}1', 1, '{b}é', 2);
  await redis.expire('{b}1', 60);
  const move = cluster.beginMove('b', cluster.nodes[2]);
  const old = move.from.db.connect();
  await old.call('AUTH', 'sésame');
  await move.moveKeys('{b}1');
  await expect(old.call('GET', '{b}1')).rejects.toThrow(`ASK 3300 ${at(cluster.nodes[2])}`);
  await expect(old.call('MGET', '{b}1', '{b}é')).rejects.toThrow('TRYAGAIN');
  expect(await old.call('CLUSTER', 'NODES')).toContain('[3300->-');
  expect(await redis.ttl('{b}1')).toBe(60);
  await expect(move.moveKeys('a')).rejects.toThrow('not in slot 3300');
  await expect(cluster.failOver('b')).rejects.toThrow('slot 3300 is moving');
  expect(() => cluster.beginMove('b')).toThrow('moving already');
  await move.finish();
  await expect(old.call('GET', '{b}é')).rejects.toThrow(`MOVED 3300 ${at(move.to)}`);
  expect(await redis.mget('{b}1', '{b}é')).toEqual(['1', '2']);
  expect(cluster.primaryOf('b')).toBe(move.to);
  await expect(move.finish()).rejects.toThrow('has ended');
});

test('a move that begins beside a long script lets it end first', async () => {
  const cluster = await open();
  const { db } = cluster.primaryOf('b');
  const slow = "for i = 1, 3e5 do redis.call('ping') end";
  const done = db.connect().call('EVAL', `${slow} return redis.call('incr', KEYS[1])`, 1, 'b');
  await vi.waitUntil(() => db.engine.unit.isSuspended, { interval: 0 });
  const move = cluster.beginMove('b');
  await move.finish();
  expect([await done, await move.to.db.connect().call('GET', 'b')]).toEqual([1, '1']);
});

test('a key that has expired on a migrating node is asked for elsewhere', async () => {
  const cluster = await open();
  const old = cluster.primaryOf('b').db.connect();
  cluster.clock.freeze();
  await old.call('SET', 'b', 1, 'PX', 10);
  cluster.beginMove('b');
  cluster.clock.advance(10);
  expect(await old.call('GET', 'b')).toBe('1');
  cluster.clock.advance(1);
  await expect(old.call('SET', 'b', 2)).rejects.toThrow('ASK');
});

test.each([
  [{ hold: false, kill: false }, '2'],
  [{ hold: true, kill: false }, '2'],
  [{ hold: false, kill: true }, '2'],
  [{ hold: true, kill: true }, '1'],
])('after a failover with %o, the shard has write %s', async ({ hold, kill }, value) => {
  const cluster = await open({ primaries: 1, replicas: 2 });
  const old = cluster.primaryOf('k');
  const connection = old.db.connect();
  await connection.call('INCR', 'k');
  if (hold) await cluster.holdReplication('k');
  await connection.call('INCR', 'k');
  await cluster.idle();
  const heir = await cluster.failOver('k', { kill });
  expect(cluster.primaryOf('k')).toBe(heir);
  expect(await heir.db.connect().call('GET', 'k')).toBe(value);
  expect(cluster.replicasOf('k').includes(old)).toBe(!kill);
  if (kill) await expect(RawClient.connect(old.port)).rejects.toThrow('ECONNREFUSED');
  await heir.db.connect().call('APPEND', 'k', '!');
  await cluster.idle();
  for (const { db } of cluster.replicasOf('k')) {
    const reader = db.connect();
    await reader.call('READONLY');
    expect(await reader.call('GET', 'k')).toBe(`${value}!`);
  }
});

test('a replica that is held gives stale reads, and does not count for WAIT', async () => {
  const cluster = await open({ primaries: 1, replicas: 1 });
  const [writer, reader] = cluster.nodes.map(({ db }) => db.connect());
  await reader.call('READONLY');
  const release = await cluster.holdReplication('k');
  await writer.call('SET', 'k', 1);
  expect([await writer.call('WAIT', 1, 50), await reader.call('GET', 'k')]).toEqual([0, null]);
  release();
  expect([await writer.call('WAIT', 1, 0), await reader.call('GET', 'k')]).toEqual([1, '1']);
});

test('the nodes have one clock, whichever of them moves it', async () => {
  const cluster = await open({ clockCommand: true });
  const [first, , last] = cluster.nodes.map(({ db }) => db.connect());
  cluster.clock.freeze(1000);
  const popped = last.call('BLPOP', 'a', 30);
  await cluster.idle();
  await first.call('ATOMIS', 'CLOCK', 'ADVANCE', 30_000);
  expect(await popped).toBeNull();
  cluster.nodes[1].db.clock.advance(5);
  expect(cluster.nodes.map(({ db }) => db.clock.now())).toEqual([31_005, 31_005, 31_005]);
});

test('a message of a transaction that is rolled back reaches no node', async () => {
  const cluster = await open();
  const listener = await RawClient.connect(cluster.nodes[1].port);
  await listener.call('SUBSCRIBE', 'news');
  const sender = cluster.nodes[0].db.connect();
  const failing = "#!lua flags=atomic\nredis.call('publish', 'news', 'lost') error('no')";
  await expect(sender.call('EVAL', failing, 0)).rejects.toThrow('no');
  await sender.call('PUBLISH', 'news', 'kept');
  expect(await listener.next()).toContain('kept');
});

test('the descriptions show a primary that was killed', async () => {
  const cluster = await open({ primaries: 2, replicas: 1 });
  const heir = await cluster.failOver('b', { kill: true });
  const client = await RawClient.connect(heir.port);
  const lines = (await client.call('CLUSTER', 'NODES')).trim().split('\n');
  expect(
    lines.map((line) => line.split(' ')).map(([, , flags, , , , , ...rest]) => [flags, ...rest].join(' ')),
  ).toEqual([
    'master,fail disconnected',
    'master connected 8192-16383',
    'myself,master connected 0-8191',
    'slave connected',
  ]);
  expect((await client.call('CLUSTER', 'SLOTS')).map((range) => range.slice(2).map(([, port]) => port))).toEqual([
    [heir.port],
    [cluster.nodes[1].port, cluster.nodes[3].port],
  ]);
  const [[, slots, , nodes]] = await client.call('CLUSTER', 'SHARDS');
  expect([slots, nodes.map((node) => node.at(-1))]).toEqual([
    [0, 8191],
    ['fail', 'online'],
  ]);
  expect(await client.call('CLUSTER', 'INFO')).toContain('cluster_known_nodes:4\r\ncluster_size:2');
  await expect(cluster.failOver('b')).rejects.toThrow('no replica');
});

test.each([
  [{}, 'whole number of primaries'],
  [{ primaries: 3, replicas: -1 }, 'whole number'],
  [{ primaries: 51, replicas: 1 }, 'up to 100 nodes'],
  [{ primaries: 3, dir: 'data' }, "Unknown option 'dir'"],
  [{ primaries: 3, config: { 'cluster-announce-port': 7000 } }, "no 'cluster-announce-port'"],
])('%o is refused', (options, message) => expect(openCluster(options)).rejects.toThrow(message));
