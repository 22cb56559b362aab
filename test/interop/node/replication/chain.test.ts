import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { generatedCommands, Random, requestFor, seedRequests } from '../../../helpers/generators/index.js';
import { tempDir } from '../../../helpers/processes.js';
import { encodeRequest } from '../../../helpers/raw-client.js';
import { atomisNode, caughtUp, LIBRARY } from '../../../node/replication/nodes.js';
import { redisNode } from './redis-node.js';

const ROUNDS = Number(process.env.REPLICATION_ROUNDS ?? 6);
/** PFSELFTEST writes nothing, and takes Redis a second. */
const COMMANDS = generatedCommands.filter((name) => name !== 'pfselftest');

const UNREPEATABLE = `
  local time = redis.call('TIME')
  redis.call('SET', 'script:time', time[1] .. time[2], 'PX', 600000)
  redis.call('XADD', 'script:log', '*', 'dice', math.random(1000000))
  redis.call('SADD', 'script:pool', 'a' .. time[2], 'b' .. time[2], 'c' .. time[2])
  redis.call('RPUSH', 'script:drawn', redis.call('SPOP', 'script:pool'), redis.call('SRANDMEMBER', 'script:pool'))
  redis.call('HINCRBYFLOAT', 'script:sums', 'x', math.random())
  return 'done'`;

/** Every data command once: alone, in a transaction or in a script. */
function roundOfRequests(random) {
  const requests = COMMANDS.flatMap((name) => {
    const request = requestFor(random, random.chance(0.5) ? name : random.pick(COMMANDS));
    // Blocking commands answer at once in both of these.
    const wrapped = [
      [['MULTI'], request, requestFor(random, name), ['EXEC']],
      [['EVAL', 'return redis.pcall(unpack(ARGV))', 0, ...request]],
    ];
    return random.pick(/^(B[LRZ]|XREAD)/.test(request[0]) ? wrapped : [...wrapped, [request]]);
  });
  // A BITFIELD whose writes all fail still creates its key, and Redis does not replicate that.
  const repeatable = requests.filter((request) => !request.includes('FAIL'));
  return [...seedRequests({ large: random.chance(0.3) }), ...repeatable];
}

/** The digest covers neither functions, expiry times nor consumer groups. */
async function stateOf(node) {
  const state = { digest: await node.call('DEBUG', 'DIGEST') };
  for (const key of await node.call('KEYS', '*')) {
    const groups = (await node.call('TYPE', key)) === 'stream' ? await node.call('XINFO', 'GROUPS', key) : [];
    // A group's name, pending entries and last id. Redis itself does not replicate its count of entries read.
    state[`key ${key}`] = [await node.call('PEXPIRETIME', key), groups.map((group) => [group[1], group[5], group[7]])];
  }
  const libraries = await node.call('FUNCTION', 'LIST', 'WITHCODE');
  return { ...state, functions: libraries.map((library) => library.at(-1)) };
}

const measuringRedis = () => redisNode(['--repl-diskless-sync', 'no']);
/** Its replica is Redis 7.0, which has no field expiry. */
const olderAtomis = () => atomisNode({ compat: 'redis-7.0' });

test.each([
  ['Redis, Atomis, Redis', [redisNode, atomisNode, redisNode]],
  ['Redis with snapshots on disk, Atomis, Atomis', [measuringRedis, atomisNode, atomisNode]],
  ['Atomis, Redis, Atomis', [olderAtomis, redisNode, atomisNode]],
])('the chain %s holds the same data throughout', async (name, starts) => {
  const [first, middle, last] = await Promise.all(starts.map((start) => start()));
  const random = new Random(name.length);
  await first.call('CONFIG', 'SET', 'repl-backlog-size', '64mb');
  await first.pipeline([...seedRequests({ large: true }), ['FUNCTION', 'LOAD', LIBRARY]]);
  await middle.follow(first);
  await last.follow(middle);
  const writer = await first.connect();
  for (let round = 0; round <= ROUNDS; round++) {
    await caughtUp(first, middle, last);
    const expected = await stateOf(first);
    expect(expected.digest).toMatch(/[1-9a-f]/);
    expect(await stateOf(middle)).toEqual(expected);
    expect(await stateOf(last)).toEqual(expected);
    writer.write([['CLIENT', 'REPLY', 'OFF'], ...roundOfRequests(random)].map(encodeRequest).join(''));
    await writer.call('CLIENT', 'REPLY', 'ON');
    if (round === 2) await first.call('CLIENT', 'KILL', 'TYPE', 'replica');
    expect(await first.call('EVAL', UNREPEATABLE, 0)).toBe('done');
  }
  expect(await middle.info()).toMatchObject({ sync_full: '1', unexpected_error_replies: '0' });
  expect(await last.info()).toMatchObject({ unexpected_error_replies: '0' });
});

test('when the middle of a chain is promoted, both ends resume from it', async () => {
  const [first, middle, last] = await Promise.all([
    redisNode(['--repl-ping-replica-period', '3600']),
    atomisNode(),
    redisNode(),
  ]);
  await middle.follow(first);
  await last.follow(middle);
  await first.pipeline([
    ['SELECT', 4],
    ['INCR', 'n'],
  ]);
  await caughtUp(first, middle, last);
  await middle.pipeline([
    ['REPLICAOF', 'no', 'one'],
    ['INCR', 'n'],
  ]);
  await first.follow(middle);
  await caughtUp(middle, first, last);
  expect(await middle.info()).toMatchObject({ sync_full: '1', sync_partial_ok: '2' });
  for (const end of [first, last]) expect(await end.call('DEBUG', 'DIGEST')).toBe(await middle.call('DEBUG', 'DIGEST'));
});

test.each([
  ['--rdb', 1],
  ['--functions-rdb', 0],
])('redis-cli %s saves a file that Redis starts from', async (option, keyCount) => {
  const atomis = await atomisNode();
  const dir = tempDir();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  await atomis.pipeline([
    ['SET', 'k', 'v'],
    ['FUNCTION', 'LOAD', LIBRARY],
  ]);
  await promisify(execFile)('redis-cli', ['-p', `${atomis.port}`, option, join(dir, 'dump.rdb')], { timeout: 60_000 });
  const redis = await redisNode(['--dir', dir]);
  expect([await redis.call('DBSIZE'), await redis.call('FCALL', 'hello', 0)]).toEqual([keyCount, 'hello']);
});
