import { expect, test, vi } from 'vitest';
import { serverForTest } from '../../helpers/server.js';

async function connections(count, settings) {
  const { engine, connect } = await serverForTest(settings);
  return [engine, ...(await Promise.all(Array.from({ length: count }, connect)))];
}

test('CLIENT LIST shows the state of each connection, and CLIENT KILL finds it by id or address', async () => {
  const [, admin, subscriber, queuer] = await connections(3);
  const id = await subscriber.call('CLIENT', 'ID');
  await subscriber.call('PSUBSCRIBE', 'p*');
  for (const request of ['CLIENT SETNAME shop', 'SELECT 2', 'MULTI', 'PING']) await queuer.call(...request.split(' '));
  expect(await admin.call('CLIENT', 'LIST', 'TYPE', 'pubsub')).toMatch(/^id=\d+ .* flags=P db=0 sub=0 psub=1 .*\n$/);
  expect(await admin.call('CLIENT', 'LIST')).toMatch(/name=shop .* flags=x db=2 .* multi=1 .* cmd=ping user=default/);
  expect(await admin.call('CLIENT', 'KILL', 'ID', id)).toBe(1);
  expect(await admin.call('CLIENT', 'KILL', `127.0.0.1:${queuer.socket.localPort}`)).toBe('OK');
  await Promise.all([subscriber.closed, queuer.closed]);
  expect(await admin.call('CLIENT', 'KILL', 'USER', 'default')).toBe(0);
  expect(await admin.call('CLIENT', 'KILL', 'USER', 'default', 'SKIPME', 'no')).toBe(1);
  await admin.closed;
});

test.each([
  ['TIMEOUT', '*-1\r\n'],
  ['ERROR', '-UNBLOCKED client unblocked via CLIENT UNBLOCK\r\n'],
])('CLIENT UNBLOCK %s ends a wait', async (reason, reply) => {
  const [engine, admin, waiter] = await connections(2);
  const id = await waiter.call('CLIENT', 'ID');
  const waiting = waiter.send('BZPOPMIN', 'queue', 0);
  await vi.waitUntil(() => engine.blocking.clients.size === 1);
  expect(await admin.call('CLIENT', 'UNBLOCK', id, reason)).toBe(1);
  expect(await waiting).toBe(reply);
  expect(engine.stats.errorReplies).toBe(reason === 'ERROR' ? 1 : 0);
});

test('a pause only ever grows longer, and keeps expired keys until it ends', async () => {
  const [engine, admin, writer] = await connections(2);
  engine.clock.freeze();
  await admin.call('SET', 'brief', 'v', 'PX', 10);
  await admin.call('CLIENT', 'PAUSE', 1000, 'WRITE');
  const written = writer.call('SET', 'k', 'v');
  await vi.waitUntil(() => engine.dispatcher.postponedClients.length === 1);
  await admin.call('CLIENT', 'PAUSE', 2000, 'WRITE');
  await admin.call('CLIENT', 'PAUSE', 1, 'WRITE');
  engine.clock.advance(1999);
  expect([await admin.call('MGET', 'brief', 'k'), await admin.call('DBSIZE')]).toEqual([[null, null], 1]);
  engine.clock.advance(1);
  expect(await written).toBe('OK');
  expect([await admin.call('MGET', 'brief', 'k'), await admin.call('DBSIZE')]).toEqual([[null, 'v'], 1]);
});

test('the end of a pause does not make a replica delete expired keys', async () => {
  const [engine, admin] = await connections(1);
  engine.holdExpiry('replica', true);
  await admin.call('CLIENT', 'PAUSE', 1000, 'WRITE');
  await admin.call('CLIENT', 'UNPAUSE');
  expect(engine.store.deletesExpired).toBe(false);
});

test('a message that is rolled back is never sent', async () => {
  const [engine, subscriber] = await connections(1);
  await subscriber.call('SUBSCRIBE', 'ch');
  engine.dispatcher.runUnit(() => {
    const savepoint = engine.unit.savepoint();
    expect(engine.pubsub.publish('ch', 'undone')).toBe(1);
    engine.unit.rollBack(savepoint);
    engine.pubsub.publish('ch', 'kept');
  });
  expect(await subscriber.next()).toContain('kept');
});

test('a closed connection leaves no subscription and no tracking behind', async () => {
  const [engine, admin, leaver] = await connections(2);
  const heardBefore = engine.unit.changesCommitted.isHeard;
  for (const request of ['CLIENT TRACKING on', 'GET k', 'SUBSCRIBE a', 'PSUBSCRIBE b', 'SSUBSCRIBE c']) {
    await leaver.call(...request.split(' '));
  }
  const counts = async () => (await admin.call('INFO')).match(/(?<=^(pubsub\w+|tracking_(clients|total_keys)):)\d+/gm);
  expect(await counts()).toEqual(Array(6).fill('1'));
  leaver.close();
  await vi.waitUntil(() => engine.clients.size === 1);
  expect(await counts()).toEqual(Array(6).fill('0'));
  expect(engine.unit.changesCommitted.isHeard).toBe(heardBefore);
});

test('invalidations are redirected, also for keys that the full table forgets', async () => {
  const [, cache, listener] = await connections(2, { 'tracking-table-max-keys': 1 });
  const id = await listener.call('CLIENT', 'ID');
  await listener.call('SUBSCRIBE', '__redis__:invalidate');
  await cache.call('CLIENT', 'TRACKING', 'on', 'REDIRECT', id);
  await cache.call('EVAL', "return redis.call('mget', KEYS[1], KEYS[2])", 2, 'a', 'b');
  const forgotten = await listener.next();
  await cache.call('MSET', 'a', 1, 'b', 1);
  const message = (key) => `*3\r\n$7\r\nmessage\r\n$20\r\n__redis__:invalidate\r\n*1\r\n$1\r\n${key}\r\n`;
  expect([forgotten, await listener.next()].sort()).toEqual([message('a'), message('b')]);
});
