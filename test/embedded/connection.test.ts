import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Atomis, ReplyError } from '../../src/index.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { tempDir } from '../helpers/processes.js';

test('text is UTF-8, and bytes are kept as they are', async () => {
  const { a } = await embeddedForTest();
  await a.call('MSET', '库存', '十件', 'bytes', new Uint8Array([9, 0, 255, 13]).subarray(1));
  expect([await a.call('GET', '库存'), await a.call('STRLEN', '库存')]).toEqual(['十件', 6]);
  expect(await a.callBytes('MGET', 'bytes', 'none')).toEqual([Buffer.from([0, 255, 13]), null]);
});

test('no 64-bit integer is rounded, on the way in or out', async () => {
  const { a } = await embeddedForTest();
  expect(await a.call('INCRBY', 'n', 2n ** 63n - 1n)).toBe(2n ** 63n - 1n);
  expect(await a.call('DECRBY', 'n', 2n ** 63n - 6n)).toBe(5);
  await expect(a.call('INCRBY', 'n', 2 ** 60)).rejects.toThrow(/pass a bigint/);
});

test('an error reply rejects with its code, and a bad argument with a TypeError', async () => {
  const { a } = await embeddedForTest();
  const error = await send(a, 'SET k x', 'LPOP k');
  expect([error instanceof ReplyError, error.code]).toEqual([true, 'WRONGTYPE']);
  await expect(a.call('SET', 'k', undefined)).rejects.toThrow(TypeError);
  await expect(a.transaction([['SET', 'k', null]])).rejects.toThrow(TypeError);
  await expect(a.transaction([['SET', 'k']])).rejects.toThrow(/wrong number of arguments/);
  expect(await a.call('GET', 'k')).toBe('x');
});

test('RESP3 gives maps and doubles', async () => {
  const { a } = await embeddedForTest();
  expect(await send(a, 'HELLO 3', 'HSET h f v', 'HGETALL h')).toEqual(new Map([['f', 'v']]));
  expect(await send(a, 'ZINCRBY z 1.5 m')).toBe(1.5);
});

test('calls behind a blocked one keep their order, and reject when the connection closes', async () => {
  const { a, b } = await embeddedForTest();
  const replies = Promise.all([a.call('BLPOP', 'q', 0), a.call('LLEN', 'q')]);
  await b.call('RPUSH', 'q', 1, 2);
  expect(await replies).toEqual([['q', '1'], 1]);
  const waiting = a.call('BLPOP', 'none', 0);
  a.close();
  await expect(waiting).rejects.toThrow('The connection is closed');
  expect([await send(b, 'QUIT'), (await send(b, 'PING')).message]).toEqual(['OK', 'The connection is closed']);
});

test('a polling loop does not starve the timer that it waits for', async () => {
  const { a, b } = await embeddedForTest();
  setTimeout(() => b.call('SET', 'ready', 'yes'), 1);
  let ready = null;
  for (let polls = 0; ready === null && polls < 1e7; polls++) ready = await a.call('GET', 'ready');
  expect(ready).toBe('yes');
});

test('the clock drives expiry, notifications and blocking timeouts', async () => {
  const { db, a, b } = await embeddedForTest({ config: { 'notify-keyspace-events': 'Ex' } });
  const expired = [];
  b.onMessage(({ text, pattern }) => expired.push([pattern, text]));
  await b.call('PSUBSCRIBE', '*:expired');
  db.clock.freeze(new Date('2030-01-01'));
  await a.call('SET', 'lease', 1, 'EX', 60);
  const waiting = a.call('BLPOP', 'q', 30);
  db.clock.advance(30_000);
  expect([await waiting, await a.call('TTL', 'lease'), expired]).toEqual([null, 30, []]);
  db.clock.advance(30_001);
  expect([await a.call('DBSIZE'), expired]).toEqual([0, [['*:expired', 'lease']]]);
});

test('instances share nothing', async () => {
  const [first, second] = [await embeddedForTest(), await embeddedForTest()];
  const sha = await send(first.a, 'SET k 1', ['SCRIPT', 'LOAD', 'return 1']);
  expect([await second.a.call('DBSIZE'), await second.a.call('SCRIPT', 'EXISTS', sha)]).toEqual([0, [0]]);
});

test('with a dir, the data is there on the next open', async () => {
  const dir = tempDir();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const db = await Atomis.open({ dir });
  await db.connect().transaction([
    ['SET', 'k', 1],
    ['INCR', 'k'],
  ]);
  await db[Symbol.asyncDispose]();
  expect(() => db.connect()).toThrow(/closed/);
  const again = await Atomis.open({ dir });
  expect(await again.connect().call('GET', 'k')).toBe('2');
  await again.close();
});

test.each([
  [{ directory: 'x' }, /Unknown option 'directory'/],
  [{ dir: '' }, /dir is empty/],
  [{ config: { maxmemory: 'lots' } }, /Bad setting 'maxmemory'/],
])('open refuses %j', async (options, message) => {
  await expect(Atomis.open(options)).rejects.toThrow(message);
});

test('calls that nobody awaits have run at once, and are answered in order after a close', async () => {
  const { db, a } = await embeddedForTest();
  const answered = [];
  const calls = Array.from({ length: 5000 }, () => a.call('INCR', 'n').then((count) => answered.push(count)));
  await db.close();
  await Promise.all(calls);
  expect(answered).toEqual(calls.map((_, index) => index + 1));
});

test('invalidations arrive as one message for each key, and an empty one for a flush', async () => {
  const { a, b } = await embeddedForTest();
  const keys = [];
  const flushed = new Promise((resolve) => a.onMessage(({ text }) => (text === '' ? resolve() : keys.push(text))));
  const id = await a.call('CLIENT', 'ID');
  await a.call('SUBSCRIBE', '__redis__:invalidate');
  await b.call('CLIENT', 'TRACKING', 'ON', 'REDIRECT', id, 'BCAST');
  await b.call('MSET', 'x', 1, 'y', 2);
  await b.call('FLUSHALL');
  await flushed;
  expect(keys).toEqual(['x', 'y']);
});

test.each(['an idle', 'a waiting'])(
  'a transaction whose MULTI is refused runs nothing on %s connection',
  async (state) => {
    const { a, b } = await embeddedForTest();
    await a.call('ACL', 'SETUSER', 'limited', 'on', 'nopass', '~*', '+@all', '-multi');
    await b.call('AUTH', 'limited', 'any');
    if (state === 'a waiting') b.call('BLPOP', 'list', 0.01);
    await expect(b.transaction([['SET', 'k', 1]])).rejects.toMatchObject({ code: 'NOPERM' });
    expect(await b.call('EXISTS', 'k')).toBe(0);
  },
);

test('CLIENT LIST names EXEC as the last command, not one of its queue', async () => {
  const { a, b } = await embeddedForTest();
  await a.call('MULTI');
  await a.call('GET', 'k');
  await a.call('EXEC');
  expect(await b.call('CLIENT', 'LIST')).toContain(' cmd=exec ');
});

test.each([
  [{ condition: [{ key: 'k', exists: true }] }, "Unknown option 'condition'"],
  [{ conditions: [{ key: 'k', notEquals: 0, exists: true }] }, 'only one of'],
])('a transaction with the options %j is refused, and not run unguarded', async (options, message) => {
  const { a } = await embeddedForTest();
  await expect(a.transaction([['SET', 'k', 1]], options)).rejects.toThrow(message);
  expect(await a.call('GET', 'k')).toBeNull();
});
