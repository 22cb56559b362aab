import { expect, test } from 'vitest';
import { embeddedForTest, send } from '../helpers/embedded.js';

async function abortedBy(interfere, setUp = []) {
  const world = await embeddedForTest();
  world.db.clock.freeze();
  await send(world.b, 'CLIENT SETNAME rival', 'SET k secret PX 100');
  await send(world.a, ...setUp, 'WATCH k');
  world.db.clock.advance(40);
  await interfere(world);
  expect(await send(world.a, 'MULTI', 'PING', 'EXEC')).toBeNull();
  return { ...world, why: await world.a.why() };
}

test('is nil until an EXEC has been aborted', async () => {
  const { a } = await embeddedForTest();
  expect(await send(a, 'MULTI', 'EXEC', 'ATOMIS WHY')).toBeNull();
});

test('names the write, its client and its script, and no value', async () => {
  const source = "redis.call('APPEND', 'k', 'secret')";
  const { b, why } = await abortedBy(({ b }) => b.call('EVAL', source, 0));
  const clientId = await b.call('CLIENT', 'ID');
  expect(why).toEqual({
    cause: 'write',
    key: 'k',
    db: 0,
    command: 'append',
    clientId,
    clientName: 'rival',
    clientAddress: `embedded:${clientId}`,
    script: await b.call('SCRIPT', 'LOAD', source),
    watchedMs: 40,
  });
});

test.each([
  ['expiry', ({ db }) => db.clock.advance(100), null],
  ['flush', ({ b }) => b.call('FLUSHALL'), 'flushall'],
  ['flush', ({ b }) => b.call('SWAPDB', 0, 1), 'swapdb'],
  [
    'eviction',
    ({ b }) => send(b, 'CONFIG SET maxmemory-policy allkeys-lru maxmemory 1', 'PING', 'CONFIG SET maxmemory 0'),
    null,
  ],
])('tells of %s', async (cause, interfere, command) => {
  expect((await abortedBy(interfere)).why).toMatchObject({ cause, key: 'k', command });
});

test('tells of a queueing error and of a condition', async () => {
  const { a } = await embeddedForTest();
  await send(a, 'MULTI', 'SET k', 'EXEC');
  expect(await a.why()).toMatchObject({ cause: 'queueing-error', command: 'set', key: null });
  await send(a, 'MULTI', 'EXEC NX a XX b');
  expect(await a.why()).toMatchObject({ cause: 'condition', command: 'xx', key: 'b' });
});

test("shows nothing that the caller's ACL forbids", async () => {
  const logIn = ['ACL SETUSER u on >p ~* +@all -@admin', 'AUTH u p'];
  const { a, b, why } = await abortedBy(({ b }) => b.call('SET', 'k', 1), logIn);
  expect(why).toMatchObject({ key: 'k', command: 'set', clientId: null, clientName: null, clientAddress: null });
  await send(b, 'ACL SETUSER u resetkeys');
  expect(await a.why()).toMatchObject({ cause: 'write', key: null, command: null });
  expect((await send(a, 'ATOMIS DOCTOR')).code).toBe('NOPERM');
});

test('INFO counts commits, aborts and rollbacks', async () => {
  const { a } = await abortedBy(({ b }) => b.call('DEL', 'k'));
  const info = await send(a, 'MULTI', 'EXEC', 'MULTI', 'SELECT none', 'EXEC ATOMIC', 'INFO stats');
  expect(info.match(/(commits|aborts|rollbacks):\d+/g)).toEqual(['commits:1', 'aborts:2', 'rollbacks:1']);
});

test('is nil again after RESET', async () => {
  const { a } = await embeddedForTest();
  expect(await send(a, 'MULTI', 'EXEC XX missing')).toBeNull();
  expect(await send(a, 'RESET', 'ATOMIS WHY')).toBeNull();
});
