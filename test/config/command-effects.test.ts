// The settings of commands, memory, access and cluster mode, each by what it changes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folderForTest } from '../helpers/connected.js';
import { atomisNode, eventually } from '../node/replication/nodes.js';
import { effectOf } from './effects.js';

/** The last reply to the requests, with default settings and with these. */
const withoutAndWith = (settings, ...requests) =>
  Promise.all(
    [{}, settings].map(async (chosen) => {
      const node = await atomisNode(chosen);
      let reply;
      for (const request of requests) reply = await node.call(...request.split(' '));
      return reply;
    }),
  );

const failure = (text) => expect.stringMatching(new RegExp(`^-.*${text}`));
const repeated = (count, request) => Array(count).fill(request);

effectOf('requirepass', async () => {
  expect(await withoutAndWith({ requirepass: 'secret' }, 'PING')).toEqual(['PONG', failure('NOAUTH')]);
});

effectOf('aclfile', async () => {
  const aclfile = join(folderForTest(), 'users.acl');
  writeFileSync(aclfile, 'user shop on >secret\n');
  expect(await withoutAndWith({ aclfile }, 'AUTH shop secret')).toEqual([failure('WRONGPASS'), 'OK']);
});

effectOf('acllog-max-len', async () => {
  const logs = await withoutAndWith({ 'acllog-max-len': 1 }, 'AUTH a x', 'AUTH b x', 'ACL LOG');
  expect(logs.map(({ length }) => length)).toEqual([2, 1]);
});

effectOf('acl-pubsub-default', async () => {
  const requests = ['ACL SETUSER shop on nopass +@all', 'AUTH shop x', 'PUBLISH news 1'];
  expect(await withoutAndWith({ 'acl-pubsub-default': 'allchannels' }, ...requests)).toEqual([failure('NOPERM'), 0]);
});

effectOf('enable-debug-command', async () => {
  expect(await withoutAndWith({ 'enable-debug-command': 'no' }, 'DEBUG SLEEP 0')).toEqual([
    'OK',
    failure('not allowed'),
  ]);
});

effectOf('enable-protected-configs', async () => {
  const replies = await withoutAndWith({ 'enable-protected-configs': 'yes' }, 'CONFIG SET dbfilename a.rdb');
  expect(replies).toEqual([failure('protected'), 'OK']);
});

effectOf('databases', async () => {
  expect(await withoutAndWith({ databases: 2 }, 'SELECT 2')).toEqual(['OK', failure('out of range')]);
});

effectOf('busy-reply-threshold', async () => {
  const node = await atomisNode({ 'busy-reply-threshold': 10 });
  const script = (await node.connect()).call('EVAL', 'while true do end', 0);
  await eventually(async () => expect(await node.call('PING')).toMatch(/^-BUSY/));
  await node.call('SCRIPT', 'KILL');
  await script;
  expect(Number(/has run for (\d+) ms/.exec(node.log.join())[1])).toBeLessThan(5000);
});

effectOf('notify-keyspace-events', async () => {
  const node = await atomisNode();
  const subscriber = await node.connect();
  await subscriber.call('SUBSCRIBE', '__keyevent@0__:set');
  await node.pipeline([
    ['SET', 'unheard', 1],
    ['CONFIG', 'SET', 'notify-keyspace-events', 'E$'],
    ['SET', 'heard', 1],
  ]);
  expect(await subscriber.next()).toMatch(/\nheard\r\n$/);
});

effectOf('tracking-table-max-keys', async () => {
  const infos = await withoutAndWith(
    { 'tracking-table-max-keys': 1 },
    'CLIENT TRACKING ON',
    'MGET a b c',
    'INFO stats',
  );
  expect(infos.map((info) => /tracking_total_keys:(\d+)/.exec(info)[1])).toEqual(['3', '1']);
});

effectOf('slowlog-log-slower-than slowlog-max-len', async () => {
  const requests = [...repeated(3, 'DEBUG SLEEP 0.02'), 'SLOWLOG LEN'];
  expect((await withoutAndWith({ 'slowlog-log-slower-than': -1 }, ...requests))[1]).toBe(0);
  const [usual, short] = await withoutAndWith({ 'slowlog-max-len': 2 }, ...requests);
  expect([usual >= 3, short]).toEqual([true, 2]);
});

effectOf('slowlog-entry-max-argc slowlog-entry-max-string-len', async () => {
  const settings = { 'slowlog-log-slower-than': 0, 'slowlog-entry-max-argc': 3, 'slowlog-entry-max-string-len': 3 };
  const [, [entry]] = await withoutAndWith(settings, 'DEL first second third', 'SLOWLOG GET 1');
  expect(entry[3]).toEqual(['DEL', 'fir... (2 more bytes)', '... (2 more arguments)']);
});

effectOf('latency-tracking latency-tracking-info-percentiles', async () => {
  const requests = ['GET a', 'INFO latencystats'];
  const [usual, off] = await withoutAndWith({ 'latency-tracking': false }, ...requests);
  const [, chosen] = await withoutAndWith({ 'latency-tracking-info-percentiles': [12.5] }, ...requests);
  expect(usual).toMatch(/_get:p50=[\d.]+,p99=[\d.]+,p99.9=[\d.]+\r/);
  expect(off).toBe('# Latencystats\r\n');
  expect(chosen).toMatch(/_get:p12.5=[\d.]+\r/);
});

effectOf('availability-zone extended-redis-compatibility', async () => {
  const settings = { compat: 'valkey-9', 'availability-zone': 'north', 'extended-redis-compatibility': true };
  const [, hello] = await withoutAndWith(settings, 'HELLO');
  expect([...hello.slice(0, 4), ...hello.slice(-2)]).toEqual([
    'server',
    'redis',
    'version',
    '7.2.4',
    'availability_zone',
    'north',
  ]);
});

effectOf('cluster-announce-client-ipv4 cluster-announce-client-port', async () => {
  const announced = { 'cluster-announce-client-ipv4': '127.0.0.9', 'cluster-announce-client-port': 9 };
  const node = await atomisNode({ compat: 'valkey-9', 'cluster-enabled': true, ...announced });
  expect((await node.call('CLUSTER', 'SLOTS'))[0][2].slice(0, 2)).toEqual(['127.0.0.9', 9]);
});

effectOf('cluster-announce-client-ipv6', async () => {
  const node = await atomisNode({ compat: 'valkey-9', 'cluster-enabled': true, 'cluster-announce-client-ipv6': '::9' });
  const client = node.engine.connect({ localAddress: '[::1]:7', close() {} });
  expect(node.engine.dispatcher.execute(client, ['CLUSTER', 'SLOTS'])[0][2].slice(0, 2)).toEqual(['::9', 7]);
});

effectOf('latency-monitor-threshold', async () => {
  const events = await withoutAndWith({ 'latency-monitor-threshold': 1 }, 'DEBUG SLEEP 0.01', 'LATENCY LATEST');
  expect(events.map((all) => all.some(([name]) => name === 'command'))).toEqual([false, true]);
});

effectOf('hll-sparse-max-bytes', async () => {
  const encodings = await withoutAndWith({ 'hll-sparse-max-bytes': 20 }, 'PFADD h a b c d', 'PFDEBUG ENCODING h');
  expect(encodings).toEqual(['sparse', 'dense']);
});

effectOf('stream-node-max-entries stream-node-max-bytes', async () => {
  const requests = [...repeated(4, `XADD s * field ${'v'.repeat(50)}`), 'XTRIM s MAXLEN ~ 1'];
  expect(await withoutAndWith({ 'stream-node-max-entries': 2 }, ...requests)).toEqual([0, 2]);
  expect(await withoutAndWith({ 'stream-node-max-bytes': 60 }, ...requests)).toEqual([0, 3]);
});

effectOf('maxmemory maxmemory-policy', async () => {
  const requests = ['SETRANGE a 200000 x', 'SET b 1'];
  expect(await withoutAndWith({ maxmemory: 100_000 }, ...requests)).toEqual(['OK', failure('OOM')]);
  const evicting = { maxmemory: 100_000, 'maxmemory-policy': 'allkeys-lru' };
  expect(await withoutAndWith(evicting, ...requests, 'KEYS a')).toEqual([['a'], []]);
});

effectOf('maxmemory-samples', async () => {
  const survivesWith = async (samples) => {
    const node = await atomisNode({ 'maxmemory-policy': 'volatile-ttl', 'maxmemory-samples': samples });
    await node.pipeline(Array.from({ length: 30 }, (_, at) => ['SET', `k${at}`, 'v'.repeat(999), 'EX', 9000 - at]));
    // Every draw then finds the first key, so only a look at all keys finds the one that expires soonest.
    node.engine.platform.random = () => 0;
    await node.call('CONFIG', 'SET', 'maxmemory', (await node.info()).used_memory - 1);
    return node.call('EXISTS', 'k29');
  };
  expect([await survivesWith(1), await survivesWith(10)]).toEqual([1, 0]);
});

effectOf('lfu-log-factor', async () => {
  const requests = ['CONFIG SET maxmemory-policy allkeys-lfu', 'SET a 1', ...repeated(100, 'GET a'), 'OBJECT FREQ a'];
  const [usual, linear] = await withoutAndWith({ 'lfu-log-factor': 0 }, ...requests);
  expect(usual).toBeLessThan(30);
  expect(linear).toBeGreaterThan(100);
});

effectOf('lfu-decay-time', async () => {
  const frequencyAfterAnHour = async (minutes) => {
    const node = await atomisNode({ 'maxmemory-policy': 'allkeys-lfu', 'lfu-decay-time': minutes });
    await node.call('SET', 'a', 1);
    const { clock } = node.engine;
    const laterMs = clock.nowMs() + 3_600_000;
    clock.nowMs = () => laterMs;
    await eventually(() => expect(node.engine.coarseNowMs).toBe(laterMs));
    return node.call('OBJECT', 'FREQ', 'a');
  };
  expect([await frequencyAfterAnHour(1), await frequencyAfterAnHour(25)]).toEqual([0, 3]);
});

effectOf('cluster-enabled', async () => {
  expect(await withoutAndWith({ 'cluster-enabled': true }, 'MSET a 1 b 2')).toEqual(['OK', failure('CROSSSLOT')]);
});

effectOf('cluster-announce-ip cluster-announce-port', async () => {
  const node = await atomisNode({ 'cluster-enabled': true });
  await node.call('CONFIG', 'SET', 'cluster-announce-ip', '127.0.0.9', 'cluster-announce-port', 9);
  expect((await node.call('CLUSTER', 'SLOTS'))[0][2].slice(0, 2)).toEqual(['127.0.0.9', 9]);
});

effectOf('cluster-announce-hostname cluster-preferred-endpoint-type', async () => {
  const node = await atomisNode({ 'cluster-enabled': true, 'cluster-announce-hostname': 'shop' });
  const endpoint = async () => (await node.call('CLUSTER', 'SLOTS'))[0][2][0];
  expect(await endpoint()).toBe('127.0.0.1');
  await node.call('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'hostname');
  expect(await endpoint()).toBe('shop');
});

effectOf('stream-idmp-duration', async () => {
  const infos = await withoutAndWith({ 'stream-idmp-duration': 7 }, 'XADD s * n 1', 'XINFO STREAM s');
  expect(infos.map((info) => info[info.indexOf('idmp-duration') + 1])).toEqual([100, 7]);
});

effectOf('stream-idmp-maxsize', async () => {
  const requests = ['a', 'b', 'a'].map((message) => `XADD s IDMP shop ${message} * n 1`);
  expect(await withoutAndWith({ 'stream-idmp-maxsize': 1 }, ...requests, 'XLEN s')).toEqual([2, 3]);
});

effectOf('tls-cluster', async () => {
  const { port } = await atomisNode();
  const replies = await withoutAndWith({ 'tls-cluster': true }, 'SET k v', `MIGRATE 127.0.0.1 ${port} k 0 200 REPLACE`);
  expect(replies).toEqual(['OK', failure('IOERR')]);
});
