import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  readFileSync,
  renameSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Atomis } from '../../../../src/index.js';
import { generatedCommands, Random, requestFor, seedRequests } from '../../../helpers/generators/index.js';
import { ATOMIS_CLI, startAtomis as startAnyAtomis, startRedis, startServer } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';
import { contentsOf, realFolder as folder } from '../../../node/persistence/folders.js';

const startAtomis = (args = [], options = {}) => startAnyAtomis(['--compat', 'redis-7.0', ...args], options);

const AOF_ON = ['--appendonly', 'yes'];
const LIBRARY = "#!lua name=lib\nredis.register_function('hello', function() return 'hi' end)";
const UNREPEATABLE =
  "redis.call('set', 'now', redis.call('time')[2]) redis.call('spop', 'pool') redis.call('xadd', 'log', '*', 'a', 1)";
const HIGHEST = '18446744073709551615';
const EDGES = [
  ['SADD', 'pool', 1, 2, 3, 'x', 'y', 'z'],
  ['SET', 'far', 'v', 'PXAT', '9223372036854775000'],
  ['MSET', '', '', '-2147483648', '2147483648', 'long', 'abc'.repeat(100_000)],
  ['ZADD', 'scores', '-inf', 'a', 'inf', 'b', '5e-324', 'c'],
  ['XADD', 'wide', `1-${HIGHEST}`, 'f', '-5000'],
  ['XADD', 'wide', '2-0', 'f', 'x'.repeat(20_000), 'f', 1],
  ['XADD', 'wide', `${HIGHEST}-1`, 'g', ''],
  ['XGROUP', 'CREATE', 'wide', 'unread', '$'],
  ['XGROUP', 'CREATE', 'wide', 'readers', 0],
  ['XREADGROUP', 'GROUP', 'readers', 'one', 'STREAMS', 'wide', '>'],
  ['XDEL', 'wide', `1-${HIGHEST}`],
  ['XGROUP', 'CREATE', 'empty', 'group', '$', 'MKSTREAM'],
];

async function run(start, args, dir) {
  const server = await start(args, { dir });
  onTestFinished(() => server.stop());
  const client = await RawClient.connect(server.port);
  return { ...server, call: (...request) => client.call(...request) };
}

async function fill({ call }, seed) {
  const random = new Random(seed);
  const names = generatedCommands.filter(
    (name) => !/^(b[lrz]|xread|flush|swapdb)|expire|^p?setex|^getex|^set$/.test(name),
  );
  for (const [dbIndex, large] of [
    [seed, true],
    [0, false],
  ]) {
    await call('SELECT', dbIndex);
    for (const request of seedRequests({ large })) await call(...request);
    for (let left = 300; left > 0; left--) await call(...requestFor(random, random.pick(names)));
  }
  for (const request of [...EDGES, ['FUNCTION', 'LOAD', 'REPLACE', LIBRARY], ['EVAL', UNREPEATABLE, 0]])
    await call(...request);
}

async function untilInfo({ call }, field) {
  while (!(await call('INFO', 'persistence')).includes(field)) await sleep(5);
}

/** Without the two figures about Redis's radix tree. */
const streamInfo = async (call, ...args) => (await call('XINFO', 'STREAM', ...args)).toSpliced(2, 4);

/** The digest leaves out consumer groups and libraries. */
const stateOf = ({ call }) =>
  Promise.all([
    call('DEBUG', 'DIGEST'),
    call('FCALL', 'hello', 0),
    call('PEXPIRETIME', 'far'),
    call('XINFO', 'GROUPS', 'wide'),
    streamInfo(call, 'wide'),
    streamInfo(call, 'empty'),
    call('XPENDING', 'wide', 'readers'),
  ]);

describe.each([
  ['Atomis to Redis', startAtomis, startRedis],
  ['Redis to Atomis', startRedis, startAtomis],
])('from %s', (_name, startWriter, startReader) => {
  test('a base with an increment, and an RDB file, load to the same data', async () => {
    const [dir, rdbDir] = [folder(), folder()];
    const writer = await run(startWriter, [...AOF_ON, '--appendfsync', 'no'], dir);
    await fill(writer, 1);
    await writer.call('BGREWRITEAOF');
    await untilInfo(writer, 'aof_rewrite_in_progress:0');
    await writer.call('SAVE');
    copyFileSync(join(dir, 'dump.rdb'), join(rdbDir, 'dump.rdb'));
    const saved = await stateOf(writer);
    await fill(writer, 2);
    const logged = await stateOf(writer);
    await writer.stop();
    const strict = ['--sanitize-dump-payload', 'yes'];
    expect(await stateOf(await run(startReader, [...AOF_ON, ...strict], dir))).toEqual(logged);
    expect(await stateOf(await run(startReader, strict, rdbDir))).toEqual(saved);
  });

  test('the DUMP of every key restores to the same value', async () => {
    const [writer, reader] = await Promise.all([
      run(startWriter, []),
      run(startReader, ['--sanitize-dump-payload', 'yes']),
    ]);
    await fill(writer, 3);
    for (let dbIndex = 0; dbIndex < 16; dbIndex++) {
      for (const server of [writer, reader]) await server.call('SELECT', dbIndex);
      for (const key of await writer.call('KEYS', '*')) {
        const ttlMs = (await writer.call('PTTL', key)) < 0 ? 0 : 1e7;
        expect(await reader.call('RESTORE', key, ttlMs, await writer.call('DUMP', key)), key).toBe('OK');
        if ((await writer.call('TYPE', key)) !== 'stream') continue;
        expect(await streamInfo(reader.call, key, 'FULL'), key).toEqual(await streamInfo(writer.call, key, 'FULL'));
      }
    }
    expect(await reader.call('DEBUG', 'DIGEST')).toBe(await writer.call('DEBUG', 'DIGEST'));
  });
});

test("Redis's log with a base of commands and timestamps loads", async () => {
  const dir = folder();
  const redis = await run(startRedis, ['--aof-use-rdb-preamble', 'no', '--aof-timestamp-enabled', 'yes'], dir);
  await fill(redis, 4);
  await redis.call('CONFIG', 'SET', 'appendonly', 'yes');
  await untilInfo(redis, 'aof_rewrite_in_progress:0');
  await redis.call('INCR', 'later');
  const digest = await redis.call('DEBUG', 'DIGEST');
  await redis.stop();
  expect(await (await run(startAtomis, AOF_ON, dir)).call('DEBUG', 'DIGEST')).toBe(digest);
});

test("Redis's MIGRATE sends a key to Atomis", async () => {
  const [redis, atomis] = await Promise.all([run(startRedis, []), run(startAtomis, [])]);
  await redis.call('HSET', 'cart', 'item', 2);
  expect(await redis.call('MIGRATE', '127.0.0.1', atomis.port, 'cart', 0, 30_000)).toBe('OK');
  expect(await atomis.call('HGETALL', 'cart')).toEqual(['item', '2']);
});

test('the backups of docs/durability.md restore', async () => {
  const [dir, rdbBackup, aofBackup] = [folder(), folder(), folder()];
  const server = await run(startAtomis, AOF_ON, dir);
  await server.call('SET', 'stock', 1);
  await server.call('SAVE');
  copyFileSync(join(dir, 'dump.rdb'), join(rdbBackup, 'dump.rdb'));
  await server.call('SET', 'stock', 2);
  await server.call('CONFIG', 'SET', 'auto-aof-rewrite-percentage', 0);
  await untilInfo(server, 'aof_rewrite_in_progress:0');
  cpSync(join(dir, 'appendonlydir'), join(aofBackup, 'appendonlydir'), { recursive: true });
  await server.call('CONFIG', 'SET', 'auto-aof-rewrite-percentage', 100);
  expect(await (await run(startAtomis, AOF_ON, rdbBackup)).call('GET', 'stock')).toBe('1');
  expect(await (await run(startAtomis, AOF_ON, aofBackup)).call('GET', 'stock')).toBe('2');
});

test('a damaged log is repaired by the steps of docs/durability.md', async () => {
  const dir = folder();
  const server = await run(startAtomis, AOF_ON, dir);
  for (const value of ['first', 'second', 'third']) await server.call('SET', 'a', value);
  await server.stop();
  const path = join(dir, 'appendonlydir', 'appendonly.aof.1.incr.aof');
  writeFileSync(path, readFileSync(path, 'latin1').replace('$6\r\nsecond', '$4\r\nsecond'));
  const { message } = await startAtomis(AOF_ON, { dir }).catch((error) => error);
  const [, namedPath, offset] = /Cannot load (\S+): at offset (\d+)/.exec(message);
  truncateSync(namedPath, Number(offset));
  expect(await (await run(startAtomis, AOF_ON, dir)).call('GET', 'a')).toBe('first');
});

test('a real file that cannot grow acknowledges no write that it does not hold', async () => {
  const dir = folder();
  const limited = ['bash', '-c', 'ulimit -f 16; exec "$@"', '-', process.execPath, ATOMIS_CLI];
  const server = await run((args, options) => startServer(limited, args, options), [], dir);
  let count = 0;
  const push = () => server.call('RPUSH', 'list', 'x'.repeat(1000));
  let reply = await push();
  for (; reply < 100; reply = await push()) count = reply;
  expect(reply.message).toMatch(/^MISCONF Errors writing to the AOF file: File too large/);
  expect((await server.call('LLEN', 'list')).message).toMatch(/^MISCONF/);
  await server.stop();
  expect(await (await run(startAtomis, AOF_ON, dir)).call('LLEN', 'list')).toBe(count);
});

test('Redis and Atomis take turns on one log, which redis-check-aof accepts', async () => {
  const dir = folder();
  for (const [index, start] of [startAtomis, startRedis, startAtomis, startRedis, startAtomis].entries()) {
    const server = await run(start, AOF_ON, dir);
    expect(await server.call('EVAL', "redis.call('rpush', 'turns', 1) return redis.call('incr', 'n')", 0)).toBe(
      index + 1,
    );
    await server.call('SAVE');
    await server.call('INCR', 'after');
    await server.stop();
    const report = execFileSync('redis-check-aof', [join(dir, 'appendonlydir', 'appendonly.aof.manifest')]);
    expect(`${report}`).toContain('All AOF files and manifest are valid');
  }
  expect(await (await run(startAtomis, AOF_ON, dir)).call('MGET', 'n', 'after')).toEqual(['5', '5']);
});

test('a log that Redis cut inside a block, and appended to, loads', async () => {
  const dir = folder();
  const atomis = await run(startAtomis, AOF_ON, dir);
  await atomis.call('SET', 'torn', 'x'.repeat(1000));
  await atomis.stop();
  truncateSync(join(dir, 'appendonlydir', 'appendonly.aof.1.incr.aof'), 500);
  const redis = await run(startRedis, AOF_ON, dir);
  await redis.call('SET', 'a', 1);
  await redis.stop();
  expect(await (await run(startAtomis, AOF_ON, dir)).call('MGET', 'torn', 'a')).toEqual([null, '1']);
});

test('the log of a running Redis is left alone, on its port, on another, embedded, and through a link', async () => {
  const [dir, linked] = [folder(), folder()];
  const redis = await run(startRedis, [...AOF_ON, '--appendfsync', 'always'], dir);
  await redis.call('SET', 'a', 1);
  await redis.call('SAVE');
  symlinkSync(join(dir, 'appendonlydir'), join(linked, 'appendonlydir'));
  const before = contentsOf(dir);
  const inUse = `is in use by process ${redis.child.pid}`;
  await expect(run(startAtomis, [...AOF_ON, '--port', `${redis.port}`], dir)).rejects.toThrow('EADDRINUSE');
  await expect(run(startAtomis, AOF_ON, dir)).rejects.toThrow(inUse);
  await expect(Atomis.open({ dir })).rejects.toThrow(inUse);
  await expect(Atomis.open({ dir: linked })).rejects.toThrow(inUse);
  const reader = await run(startAtomis, [], dir);
  await reader.call('CONFIG', 'SET', 'appendonly', 'yes');
  expect((await reader.call('SET', 'a', 2)).message).toContain(inUse);
  expect(contentsOf(dir)).toEqual(before);
});

test("Redis's old log beside its newer snapshot stops the start, whatever their dates", async () => {
  const dir = folder();
  const redis = await run(startRedis, AOF_ON, dir);
  await redis.call('SET', 'a', 'old');
  await redis.call('CONFIG', 'SET', 'appendonly', 'no');
  await redis.call('SET', 'a', 'new');
  await redis.call('SAVE');
  await redis.stop();
  const before = contentsOf(dir);
  for (const seconds of [4e9, 1]) {
    for (const path of Object.keys(before)) if (path !== 'dump.rdb') utimesSync(join(dir, path), seconds, seconds);
    await expect(run(startAtomis, AOF_ON, dir)).rejects.toThrow('Cannot tell which is newer');
    expect(contentsOf(dir)).toEqual(before);
  }
  renameSync(join(dir, 'appendonlydir'), join(folder(), 'appendonlydir'));
  expect(await (await run(startAtomis, AOF_ON, dir)).call('GET', 'a')).toBe('new');
});
