import { describe, expect, test, vi } from 'vitest';
import { faultsOf } from '../../src/testing/faults.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { encodeRequest } from '../helpers/raw-client.js';
import { serverForTest } from '../helpers/server.js';

/** Runs for several slices, however fast the machine is. */
const SLOW = `local function now() local t = redis.call('TIME') return t[1] * 1000 + t[2] / 1000 end
local start = now() while now() - start < 40 do end return 1`;
const SELF_KILL = [['MULTI'], ['EVAL', SLOW, 0], 'CLIENT KILL USER default SKIPME no'.split(' '), ['BLPOP', 'l', 0]];

describe('a command that was held back or suspended', () => {
  test('still answers QUIT', async () => {
    const server = await serverForTest();
    const [runner, leaver] = [await server.connect(), await server.connect()];
    await runner.call('CLIENT', 'PAUSE', 30);
    expect(await leaver.call('QUIT')).toBe('OK');
    await leaver.closed;

    const { a, b } = await embeddedForTest();
    expect(await Promise.all([a.call('EVAL', SLOW, 0), b.call('QUIT')])).toEqual([1, 'OK']);
    await expect(b.call('PING')).rejects.toThrow('closed');
  });

  test('takes no element for a client that has left', async () => {
    const server = await serverForTest();
    const [producer, worker] = [await server.connect(), await server.connect()];
    await producer.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
    worker.socket.end(encodeRequest(['BLPOP', 'jobs', 0]));
    await vi.waitFor(() => expect(server.engine.dispatcher.postponedClients[0].link.hasInputEnded).toBe(true));
    await producer.call('CLIENT', 'UNPAUSE');
    await worker.closed;
    await producer.call('RPUSH', 'jobs', 'x');
    expect(await producer.call('LLEN', 'jobs')).toBe(1);
  });

  test('still ends a connection that speaks HTTP', async () => {
    const server = await serverForTest();
    const [runner, browser] = [await server.connect(), await server.connect()];
    await runner.call('CONFIG', 'SET', 'busy-reply-threshold', 60_000);
    runner.socket.write(encodeRequest(['EVAL', 'while true do end', 0]));
    await vi.waitUntil(() => server.engine.unit.isSuspended);
    browser.socket.write('POST / HTTP/1.1\r\nSET k 1\r\n');
    await vi.waitUntil(() => server.engine.dispatcher.postponedClients.length === 1);
    server.engine.settings['busy-reply-threshold'] = 1;
    await browser.closed;
    expect(await (await server.connect()).call('SCRIPT', 'KILL')).toBe('OK');
  });

  test('can be cut when it is tried again', async () => {
    const { db, a, b } = await embeddedForTest();
    faultsOf(db).delay(1, { command: 'set' });
    faultsOf(db).cut({ command: 'set' });
    await expect(a.call('SET', 'k', 1)).rejects.toThrow('closed');
    expect(await b.call('EXISTS', 'k')).toBe(0);
  });

  test('finishes and answers an EXEC that kills its own connection', async () => {
    const client = await (await serverForTest()).connect();
    for (const request of SELF_KILL) await client.call(...request);
    expect(await client.call('EXEC')).toEqual([1, 1, null]);
    await client.closed;

    const { a } = await embeddedForTest();
    expect(await send(a, ...SELF_KILL, 'EXEC')).toEqual([1, 2, null]);
  });
});

describe('an exception in the server', () => {
  function fail() {
    throw new Error('fault');
  }

  async function expectUndone({ db, a }, reply) {
    expect(reply.message).toContain('internal error: fault');
    expect(db.engine.unit.isAtomic).toBe(false);
    expect(await a.call('EXISTS', 'k')).toBe(0);
    expect((await send(a, 'SCRIPT KILL')).code).toBe('NOTBUSY');
  }

  test('between the commands of EXEC ATOMIC undoes it', async () => {
    const opened = await embeddedForTest();
    const admitQueued = (_client, { name }) => (name === 'get' ? fail() : undefined);
    opened.db.engine.guards.set({ rank: 'access', admitQueued }, true);
    await expectUndone(opened, await send(opened.a, 'MULTI', 'SET k 1', 'GET k', 'EXEC ATOMIC'));
  });

  test('after an atomic script has returned undoes it', async () => {
    const opened = await embeddedForTest();
    opened.db.engine.doctor.found.listen(fail);
    const script = "#!lua flags=atomic\nredis.call('SET', KEYS[1], 1) return 0.5";
    await expectUndone(opened, await send(opened.a, ['EVAL', script, 1, 'k']));
  });
});
