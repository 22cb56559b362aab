import fc from 'fast-check';
import { Cluster } from 'ioredis';
import { Cluster as Cluster5 } from 'ioredis5';
import { createCluster } from 'redis';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { slotOf } from '../../../../src/support/slots.js';
import { freePort, startRedis } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';
import { openServer } from '../../../helpers/server.js';
import { annotate, play } from '../../../helpers/transcript.js';

let atomis;
let redis;
let control;

beforeAll(async () => {
  atomis = await openServer({ compat: 'redis-7.0', 'cluster-enabled': true });
  redis = await startRedis(['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())]);
  control = await RawClient.connect(redis.port);
  await control.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  await vi.waitUntil(async () => (await control.call('CLUSTER', 'INFO')).includes('state:ok'), { timeout: 30_000 });
});

afterAll(async () => {
  control.close();
  await Promise.all([atomis.stop(), redis.stop()]);
});

const requests = (text) => text.split('; ').map((request) => ['a', ...request.split(' ')]);
const shapes = (text) => requests(text).map(([, ...args]) => ['a:shape', ...args]);
const script = (source, ...keys) => ['a', 'EVAL', source, keys.length, ...keys];
const BOTH = "redis.call('get', 'a') return redis.call('get', 'b')";

const CASES = {
  commands: requests(
    'MSET a 1 b 2; MSET {a}1 1 {a}2 2; RENAME a b; WATCH a b; SSUBSCRIBE a b; ZUNIONSTORE a 1 b; ZUNIONSTORE a 2 b; ' +
      'SORT a STORE b; SORT a BY x*; SORT a BY nosort; SORT a GET #; XREAD STREAMS a b 0 0; PUBLISH a b',
  ),
  databases: requests(
    'SELECT 0; SELECT 1; SELECT -1; SELECT x; SELECT 99999999999; MOVE a 0; SWAPDB 0 0; COPY {a}1 {a}2 DB 0; ' +
      'COPY {a}1 {a}2 REPLACE DB 1; COPY {a}1 {a}2 DB 99; COPY {a}1 {a}2 DB 1 x; COPY a b DB 1; REPLICAOF NO ONE',
  ),
  transactions: requests(
    'MULTI; SET a 1; SET b 1; EXEC; EXEC; MULTI; MGET a b; EXEC; MULTI; SELECT 1; SET a 1; EXEC; ' +
      'WATCH a; MULTI; SET b 1; EXEC; MULTI; WATCH a b; EXEC; MULTI; SPUBLISH a 1; GET b; EXEC',
  ),
  scripts: [
    script('return 1', 'a', 'b'),
    ...['', '#!lua\n', '#!lua flags=allow-cross-slot-keys\n', '#!lua flags=no-cluster\n'].flatMap((heading) => [
      script(heading + BOTH),
      script(`${heading}return redis.call('get', 'b')`, 'a'),
      script(`${heading}return redis.pcall('mget', 'a', 'b')`),
      script(`${heading}return redis.call('spublish', 'b', 'x')`, 'a'),
      script(`${heading}return redis.call('select', 1)`),
    ]),
    ...requests('MULTI; GET a'),
    script("#!lua\nreturn redis.call('get', 'b')"),
    ...requests('EXEC'),
    ['a', 'FUNCTION', 'LOAD', `#!lua name=lib\nredis.register_function('both', function() ${BOTH} end)`],
    ...requests('FCALL both 0; FCALL both 2 a b'),
  ],
  topology: [
    ...requests(
      'CLUSTER INFO; CLUSTER LINKS; INFO cluster; READONLY; READWRITE; ASKING; SET {a}1 1; SET b 1; ' +
        'CLUSTER COUNTKEYSINSLOT 15495; CLUSTER GETKEYSINSLOT 15495 9; CLUSTER GETKEYSINSLOT 15495 0; ' +
        'CLUSTER COUNTKEYSINSLOT 16384; CLUSTER COUNTKEYSINSLOT x; CLUSTER GETKEYSINSLOT 1 -1',
    ),
    ...shapes('CLUSTER SLOTS; CLUSTER SHARDS; CLUSTER NODES; CLUSTER MYID'),
  ],
};

test.each(Object.entries(CASES))('%s are answered as by a one-node Redis cluster', async (_name, steps) => {
  for (const protocol of [2, 3]) {
    const [ours, theirs] = await Promise.all([atomis, redis].map(({ port }) => play(port, steps, { protocol })));
    expect(annotate(steps, ours)).toEqual(annotate(steps, theirs));
  }
});

test('binary keys and odd braces land in the slots that Redis gives', async () => {
  const keys = fc.sample(fc.string({ unit: fc.constantFrom('{', '}', 'a', '\0', '\x80', '\xff') }), {
    seed: 1,
    numRuns: 2000,
  });
  expect(keys.map(slotOf)).toEqual(await Promise.all(keys.map((key) => control.call('CLUSTER', 'KEYSLOT', key))));
});

test.each([
  [5, Cluster5],
  [6, Cluster],
])('the cluster class of ioredis %i works', async (version, ClusterClass) => {
  const cluster = new ClusterClass([{ host: '127.0.0.1', port: atomis.port }]);
  onTestFinished(() => cluster.disconnect());
  const key = `{io${version}}stock`;
  await cluster.set(key, 5);
  expect(await cluster.multi().decr(key).get(key).exec()).toEqual([
    [null, 4],
    [null, '4'],
  ]);
  expect(await cluster.eval("return redis.call('decr', KEYS[1])", 1, key)).toBe(3);
  await expect(cluster.mget('a', 'b')).rejects.toThrow(/CROSSSLOT/);
});

test('the cluster class of node-redis works', async () => {
  const cluster = await createCluster({ rootNodes: [{ url: atomis.url }] }).connect();
  onTestFinished(() => cluster.destroy());
  await cluster.set('stock', 5);
  expect(await cluster.multi().decr('stock').get('stock').exec()).toEqual([4, '4']);
  const listener = vi.fn();
  await cluster.sSubscribe('sales', listener);
  expect(await cluster.sPublish('sales', 'one')).toBe(1);
  await vi.waitFor(() => expect(listener).toHaveBeenCalledWith('one', 'sales'), { timeout: 10_000 });
});
