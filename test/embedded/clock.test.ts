import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { Atomis } from '../../src/index.js';

async function open(options) {
  const db = await Atomis.open(options);
  onTestFinished(() => db.close());
  return [db, db.connect()];
}

test('advance comes after what a client with no port has sent', async () => {
  const [db] = await open();
  const redis = new Redis(db.ioredisOptions());
  await redis.ping();
  const replies = Promise.all([redis.set('k', 'v', 'EX', 30), redis.blpop('q', 30)]);
  db.clock.advance(31_000);
  expect([await replies, await redis.get('k')]).toEqual([['OK', null], null]);
});

test.each([
  ['no port', (db) => db.ioredisOptions()],
  ['TCP', async (db) => (await db.listen()).url],
])('idle waits until a new client over %s has connected and is blocked', async (_, addressOf) => {
  const [db] = await open();
  const redis = new Redis(await addressOf(db));
  const popped = redis.blpop('q', 300);
  await db.idle();
  db.clock.advance(301_000);
  expect(await popped).toBeNull();
  redis.disconnect();
});

test('idle waits for a long script', async () => {
  const [db, conn] = await open();
  const replies = [];
  conn.call('EVAL', 'for i = 1, 3e7 do end return 1', 0).then((reply) => replies.push(reply));
  await db.idle();
  expect(replies).toEqual([1]);
});

test('an instance follows the clock that it is given', async () => {
  let nowMs = 1000;
  const [db, conn] = await open({ clock: () => nowMs });
  await conn.call('SET', 'k', 'v', 'PXAT', 61_000);
  const popped = db.connect().call('BLPOP', 'q', 300);
  expect(await conn.call('TTL', 'k')).toBe(60);
  nowMs += 300_000;
  expect([await popped, await conn.call('DBSIZE')]).toEqual([null, 0]);
  await expect(Atomis.open({ clock: 'Date' })).rejects.toThrow('clock must be a function');
});

test('ATOMIS CLOCK is off unless it is asked for', async () => {
  const [, conn] = await open();
  await expect(conn.call('ATOMIS', 'CLOCK', 'ADVANCE', 1)).rejects.toThrow('ATOMIS CLOCK is off');
});

test('ATOMIS CLOCK freezes, advances and resumes, before the next command in the pipeline', async () => {
  const [db, conn] = await open({ clockCommand: true });
  const send = (...lines) => Promise.all(lines.map((line) => conn.call(...line.split(' '))));
  expect(await send('ATOMIS CLOCK FREEZE 5000', 'SET k v PX 10')).toEqual(['OK', 'OK']);
  const popped = db.connect().call('BLPOP', 'q', 1);
  expect(await send('atomis clock advance 1000', 'DBSIZE', 'ATOMIS CLOCK NOW')).toEqual(['OK', 0, 6000]);
  expect(await popped).toBeNull();
  expect(await send('ATOMIS CLOCK RESUME', 'BLPOP q 0.01')).toEqual(['OK', null]);
  expect(db.clock.now()).toBeGreaterThan(6000);
});

test.each([
  'ADVANCE',
  'ADVANCE -1',
  'ADVANCE 1.5',
  'ADVANCE 9007199254740991',
  'FREEZE x',
  'NOW 1',
  'RESUME 1',
  'BACK',
])('ATOMIS CLOCK %s is refused, and moves nothing', async (words) => {
  const [db, conn] = await open({ clockCommand: true });
  db.clock.freeze(7);
  await expect(conn.call('ATOMIS', 'CLOCK', ...words.split(' '))).rejects.toMatchObject({ code: 'ERR' });
  expect(db.clock.now()).toBe(7);
});

test('time cannot move inside a transaction or a script', async () => {
  const [, conn] = await open({ clockCommand: true });
  await expect(conn.transaction([['ATOMIS', 'CLOCK', 'ADVANCE', 1]])).rejects.toThrow('not allowed');
  await expect(conn.call('EVAL', 'return redis.call("ATOMIS", "CLOCK", "ADVANCE", 1)', 0)).rejects.toThrow(
    'not allowed',
  );
});
