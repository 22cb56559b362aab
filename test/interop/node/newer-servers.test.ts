// Folders, payloads and replication, both ways, with the newest servers and with the data that only they have.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REFERENCES } from '../../helpers/compat.js';
import { folderForTest } from '../../helpers/connected.js';
import { generatedCommands, Random, requestFor, seedRequests } from '../../helpers/generators/index.js';
import { readFrame } from '../../helpers/raw-client.js';
import { atomisNode, caughtUp, eventually } from '../../node/replication/nodes.js';
import { show } from '../commands/differential/views.js';
import { peerNode } from './replication/redis-node.js';

const FAR_MS = 4_000_000_000_000;
const STREAM_COMMANDS = generatedCommands.filter((name) => name[0] === 'x' && name !== 'xidmprecord');
const KEYS = ['stream:0', 'stream:1', 'stream:2', 'jobs'];
/** Their fingerprints take each path of the hash function. */
const MESSAGES = [0, 5, 20, 100, 150, 230, 600, 2100].map((length) => [
  'XADD',
  'sent',
  'IDMPAUTO',
  'shop',
  '*',
  '',
  'v'.repeat(length),
]);

const words = (...requests) => requests.map((request) => request.split(' '));

const generated = (random) =>
  random
    .some(150, 150, () => requestFor(random, random.pick(STREAM_COMMANDS)))
    .filter((args) => !args.includes('BLOCK'));

/** Valkey refuses what it lacks. */
const writes = (round) => [
  ...seedRequests(),
  ...generated(new Random(round)),
  ...words(
    `HSET cart a 1 b 2 c${round} 3`,
    `HPEXPIREAT cart ${FAR_MS + round} FIELDS 2 a c${round}`,
    'HINCRBYFLOAT cart a 0.5',
    `HSETEX cart PXAT ${FAR_MS} FIELDS 1 d${round} 4`,
    ...[1, 2, 3].map((sequence) => `XADD jobs ${round}-${sequence} n 1`),
    'XGROUP CREATE jobs g 0',
    'XREADGROUP GROUP g ann STREAMS jobs >',
    `XNACK jobs g FAIL IDS 2 ${round}-3 ${round}-1`,
  ),
  ...MESSAGES,
];

/** Redis logs no consumer that a claim has made and given nothing, and no rereading. So only the entries' owners count. */
async function stateOf(node) {
  const replies = await node.pipeline([
    ['HPEXPIRETIME', 'cart', 'FIELDS', 6, 'a', 'b', 'c1', 'c2', 'd1', 'd2'],
    ['HMGET', 'cart', 'a', 'd1'],
    ['XPENDING', 'jobs', 'g', '-', '+', 99],
    ['XINFO', 'GROUPS', 'jobs'],
    ['XINFO', 'STREAM', 'jobs', 'FULL'],
    ['XLEN', 'sent'],
    ...KEYS.flatMap((key) => [
      ['XRANGE', key, '-', '+'],
      ['XPENDING', key, 'g'],
    ]),
  ]);
  return replies.map((reply) => show(readFrame(reply), 'timeless'));
}

async function expectSameAndNoRepeats(node, state) {
  expect(await stateOf(node)).toEqual(state);
  await node.pipeline(MESSAGES);
  expect(await stateOf(node)).toEqual(state);
}

const headerOf = (dir) => readFileSync(join(dir, 'dump.rdb'), 'latin1').slice(0, 9);

describe.each([
  ['redis-8.8', 'REDIS0014'],
  ['valkey-9', 'VALKEY080'],
])('with %s', (compat, header) => {
  const real = (dir, appendonly) => peerNode(REFERENCES[compat], ['--appendonly', appendonly ? 'yes' : 'no'], { dir });
  const atomis = (dir, appendonly = false) => atomisNode({ compat, ...(dir && { dir, appendonly }) });

  describe.each([
    ['from Atomis', atomis, real],
    ['to Atomis', real, atomis],
  ])('%s', (_name, startSource, startTarget) => {
    test('an RDB file and a log load to the same data', async () => {
      const [dir, rdbDir] = [folderForTest(), folderForTest()];
      const source = await startSource(dir, true);
      await source.pipeline([...writes(1), ['SAVE'], ['BGREWRITEAOF']]);
      expect(headerOf(dir)).toBe(header);
      copyFileSync(join(dir, 'dump.rdb'), join(rdbDir, 'dump.rdb'));
      const saved = await stateOf(source);
      await source.shows({ aof_rewrite_in_progress: '0' });
      await source.pipeline(writes(2));
      const logged = await stateOf(source);
      await source.stop();
      await expectSameAndNoRepeats(await startTarget(rdbDir, false), saved);
      await expectSameAndNoRepeats(await startTarget(dir, true), logged);
    });

    test('a replica follows and reports its syncs, and MIGRATE moves keys', async () => {
      const [source, target] = await Promise.all([startSource(), startTarget(folderForTest(), true)]);
      await source.pipeline(writes(1));
      await target.follow(source);
      await source.pipeline(writes(2));
      expect(await source.call('WAITAOF', 0, 1, 20_000)).toEqual([0, 1]);
      await caughtUp(source, target);
      const state = await stateOf(source);
      expect(await stateOf(target)).toEqual(state);

      await target.pipeline(words('REPLICAOF NO ONE', 'FLUSHALL'));
      const keys = [...KEYS, 'cart', 'sent'];
      expect(await source.call('MIGRATE', '127.0.0.1', target.port, '', 0, 20_000, 'KEYS', ...keys)).toBe('OK');
      expect(await source.call('EXISTS', ...keys)).toBe(0);
      await expectSameAndNoRepeats(target, state);
    });
  });
});

test.for(['redis-8.8', 'valkey-9'])(
  'Redis 7.0 starts from what %s logs, short of field expiry and new stream state',
  async (compat) => {
    const dir = folderForTest();
    const atomis = await atomisNode({ compat, dir, appendonly: true, appendfsync: 'no' });
    const random = new Random(1);
    const names = generatedCommands.filter(
      (name) => !/^(b[lrz]|flush|swapdb|pfselftest|xnack|xcfgset|xidmp)|expire|^p?setex/.test(name),
    );
    const requests = names.flatMap((name) => random.some(8, 8, () => requestFor(random, name)));
    await atomis.pipeline([
      ...seedRequests(),
      ...requests.filter((args) => !args.some((arg) => /^(BLOCK|ACKED|[EP]X(AT)?)$/i.test(arg))),
    ]);
    const digest = await atomis.call('DEBUG', 'DIGEST');
    await atomis.stop();
    const redis = await peerNode('redis7.0-x86', ['--appendonly', 'yes'], { dir });
    expect([await redis.call('DEBUG', 'DIGEST'), await redis.call('INFO', 'errorstats')]).toEqual([
      digest,
      '# Errorstats\r\n',
    ]);
  },
);

test.for(['redis-8.8', 'valkey-9'])('a log of %s with a base of commands loads under any compat', async (compat) => {
  const dir = folderForTest();
  const source = await peerNode(REFERENCES[compat], ['--appendonly', 'yes', '--aof-use-rdb-preamble', 'no'], { dir });
  await source.pipeline([...writes(1), ['BGREWRITEAOF']]);
  await source.shows({ aof_rewrite_in_progress: '0' });
  await source.pipeline(writes(2));
  const state = await stateOf(source);
  await source.stop();
  const oldest = await atomisNode({ compat: 'redis-7.0', dir, appendonly: true });
  await oldest.call('BGREWRITEAOF');
  await oldest.shows({ aof_rewrite_in_progress: '0' });
  await oldest.stop();
  await expectSameAndNoRepeats(await atomisNode({ compat, dir, appendonly: true }), state);
});

test('Redis 7.0 starts from a folder whose streams have met the newer commands', async () => {
  const dir = folderForTest();
  const atomis = await atomisNode({ dir, appendonly: true });
  await atomis.pipeline([
    ...[1, 2, 3, 4, 5].map((id) => ['XADD', 'jobs', 'KEEPREF', id, 'n', 1]),
    ...words('XGROUP CREATE jobs g 0', 'XGROUP CREATECONSUMER jobs g idle', 'BGREWRITEAOF'),
  ]);
  await eventually(async () => expect((await atomis.info()).aof_rewrite_in_progress).toBe('0'));
  await atomis.pipeline(
    words(
      'XREADGROUP GROUP g ann CLAIM 0 STREAMS jobs >',
      'XACKDEL jobs g ACKED IDS 1 2',
      'XDELEX jobs DELREF IDS 1 4',
      'XTRIM jobs MAXLEN 2 DELREF',
    ),
  );
  await atomis.stop();
  const redis = await peerNode('redis7.0-x86', ['--appendonly', 'yes'], { dir });
  expect([await redis.call('XLEN', 'jobs'), await redis.call('XPENDING', 'jobs', 'g')]).toEqual([
    2,
    [2, '3-0', '5-0', [['ann', '2']]],
  ]);
});
