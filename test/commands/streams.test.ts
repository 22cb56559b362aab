// What depends on time or on a restart, which the differential test cannot compare.
import { expect, test } from 'vitest';
import { folderForTest } from '../helpers/connected.js';
import { embeddedForTest, send } from '../helpers/embedded.js';

const READ = ['XADD s 1 n 1', 'XGROUP CREATE s g 0', 'XREADGROUP GROUP g ann STREAMS s >'];

async function frozen(options) {
  const opened = await embeddedForTest(options);
  opened.db.clock.freeze();
  return opened;
}

test('a message is a repeat until its window ends, and not after a rollback', async () => {
  const { db, a } = await frozen();
  const ADD = 'XADD s IDMP shop order * n 1';
  await send(a, 'XADD s 1 n 1', 'MULTI', ADD, 'INCR s', 'EXEC ATOMIC');
  const first = await send(a, ADD);
  expect(await send(a, 'XLEN s')).toBe(2);
  db.clock.advance(99_999);
  expect(await send(a, ADD)).toBe(first);
  db.clock.advance(1);
  expect(await send(a, ADD, 'XLEN s')).toBe(3);
});

test('a blocked CLAIM is served once an entry has been idle for long enough', async () => {
  const { db, a, b } = await frozen();
  await send(a, ...READ);
  const claimed = send(b, 'XREADGROUP GROUP g bob BLOCK 0 CLAIM 5000 STREAMS s >');
  await send(a, 'PING');
  db.clock.advance(5000);
  expect(await claimed).toEqual([['s', [['1-0', ['n', '1'], 5000, 1]]]]);
});

test('a blocked CLAIM is served at once with an entry that is released', async () => {
  const { a, b } = await frozen();
  await send(a, ...READ);
  const claimed = send(b, 'XREADGROUP GROUP g bob BLOCK 0 CLAIM 5000 STREAMS s >');
  expect(await send(a, 'INFO clients')).toContain('total_blocking_keys_on_nokey:1');
  await send(a, 'XNACK s g FAIL IDS 1 1');
  expect((await claimed)[0][1][0][0]).toBe('1-0');
});

test.for([
  ['redis-8.8', /^NOGROUP No such key/],
  ['redis-7.0', /^UNBLOCKED/],
])('under %s, a blocked group read ends when its key goes', async ([compat, message]) => {
  const { a, b } = await embeddedForTest({ compat });
  await send(a, ...READ);
  const blocked = send(b, 'XREADGROUP GROUP g bob BLOCK 0 STREAMS s >');
  await send(a, 'PING', 'DEL s');
  expect((await blocked).message).toMatch(message);
});

test("consumers' active times outlast a file of version 10, and a payload", async () => {
  const { db, a } = await frozen({ dir: folderForTest(), config: { 'enable-debug-command': 'yes' } });
  await send(a, ...READ, 'XGROUP CREATECONSUMER s g bob');
  db.clock.advance(700);
  await send(a, 'XREADGROUP GROUP g ann STREAMS s >');
  const inactiveTimes = async (key) => (await send(a, `XINFO CONSUMERS ${key} g`)).map((facts) => facts.at(-1));
  expect(await send(a, 'DEBUG RELOAD')).toBe('OK');
  expect(await inactiveTimes('s')).toEqual([700, -1]);
  await send(a, ['EVAL', "redis.call('RESTORE', 't', 0, redis.call('DUMP', 's'))", 0]);
  expect(await inactiveTimes('t')).toEqual([700, -1]);
});
