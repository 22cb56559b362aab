import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { faultsOf } from '../../src/testing/index.js';
import { embeddedForTest } from '../helpers/embedded.js';

const NO_RETRY = { retryStrategy: null };

function closedAfterTest(redis) {
  onTestFinished(() => redis.disconnect());
  return redis.on('error', () => {});
}

describe.each([
  ['an embedded connection', (db) => db.connect()],
  ['ioredis with no port', (db) => closedAfterTest(new Redis({ ...db.ioredisOptions(), ...NO_RETRY }))],
  ['TCP', async (db) => closedAfterTest(new Redis((await db.listen()).url, NO_RETRY))],
])('on %s', (_name, open) => {
  async function start() {
    const { db, a: observer } = await embeddedForTest();
    return { faults: faultsOf(db), conn: await open(db), count: () => observer.call('GET', 'count') };
  }

  test('a cut command does not run', async () => {
    const { faults, conn, count } = await start();
    const fault = faults.cut({ skip: 1 });
    await conn.call('INCR', 'count');
    await expect(conn.call('INCR', 'count')).rejects.toThrow(/closed/);
    expect([await count(), fault.hits]).toEqual(['1', 1]);
  });

  test('a command whose reply is lost runs once', async () => {
    const { faults, conn, count } = await start();
    faults.loseReply({ command: 'EXEC' });
    await conn.call('MULTI');
    await conn.call('INCR', 'count');
    await expect(conn.call('EXEC')).rejects.toThrow(/closed/);
    expect(await count()).toBe('1');
  });

  test('a forced error strikes its key as often as asked', async () => {
    const { faults, conn } = await start();
    faults.fail('OOM no room', { key: 'count', times: 2 });
    expect(await conn.call('INCR', 'other')).toBe(1);
    for (const _time of [1, 2]) await expect(conn.call('INCR', 'count')).rejects.toThrow('OOM no room');
    expect(await conn.call('INCR', 'count')).toBe(1);
  });

  test('a delay holds one connection in order, and others go on', async () => {
    const { faults, conn, count } = await start();
    const fault = faults.delay(20, { command: 'incr' });
    const replies = [conn.call('INCR', 'count'), conn.call('GET', 'count')];
    while (fault.hits === 0) await new Promise(setImmediate);
    expect(await count()).toBe(null);
    expect(await Promise.all(replies)).toEqual([1, '1']);
    expect(fault.hits).toBe(1);
  });
});

test('flushing scripts and expiring a key', async () => {
  const { db, a } = await embeddedForTest();
  const sha = await a.call('SCRIPT', 'LOAD', 'return 1');
  faultsOf(db).flushScripts();
  await expect(a.call('EVALSHA', sha, 0)).rejects.toThrow('NOSCRIPT');
  await a.call('SET', '锁', 1, 'EX', 100);
  await a.call('WATCH', '锁');
  expect([await faultsOf(db).expire('锁'), await faultsOf(db).expire('锁')]).toEqual([true, false]);
  expect(await a.transaction([['PING']])).toMatchObject({ committed: false, reason: { cause: 'expiry' } });
});

test('faults choose a client by name, can be removed, and refuse a bad target', async () => {
  const { db, a, b } = await embeddedForTest();
  const faults = faultsOf(db);
  await a.call('CLIENT', 'SETNAME', 'worker');
  faults.fail('ERR down', { clientName: 'worker', times: Infinity });
  expect(await b.call('PING')).toBe('PONG');
  await expect(a.call('PING')).rejects.toThrow('down');
  faults.clear();
  faults.cut().remove();
  expect(await a.call('PING')).toBe('PONG');
  expect(() => faults.cut({ command: 'gett' })).toThrow("no command 'gett'");
  expect(() => faults.cut('get')).toThrow(TypeError);
});
