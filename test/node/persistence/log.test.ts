import { expect, test } from 'vitest';
import { Deferred } from '../../../src/support/async.js';
import { encodeRequest, RawClient } from '../../helpers/raw-client.js';
import { AOF, askAfterRestart, HOURLY, openOn, RDB, until } from './harness.js';
import { SimulatedDisk, systemError } from './simulated-disk.js';

const encodeAll = (...lines) => lines.map((line) => encodeRequest(line.split(' '))).join('');

function failOn(disk, pattern, code) {
  disk.onOperation = (kind, path) => {
    if (pattern.test(`${kind} ${path}`)) throw systemError(code);
  };
}

test('a unit is logged as its effects, inside MULTI if there are several', async () => {
  const disk = new SimulatedDisk();
  const { call } = await openOn(disk);
  await call('SET', 'a', 1);
  await call('GET', 'a');
  await call('EVAL', "redis.call('incr', 'a') redis.call('select', 2) redis.call('set', 'b', 'x')", 0);
  await call('EVAL', "redis.call('publish', 'c', 'm') redis.call('del', 'a')", 0);
  expect(disk.files[`${AOF}.1.incr.aof`].replace(/#.*\r\n/g, '')).toBe(
    encodeAll('SELECT 0', 'SET a 1', 'MULTI', 'incr a', 'SELECT 2', 'set b x', 'EXEC', 'SELECT 0', 'del a'),
  );
  expect(disk.files[`${AOF}.manifest`].replace(/#.*\n/, '')).toBe(
    'file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i\n',
  );
});

test('commands run during a sync, share the next one, and nobody is answered early', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk);
  const gate = new Deferred();
  const operations = [];
  disk.onOperation = (kind) => {
    operations.push(kind);
    return gate.promise;
  };
  const replies = [];
  const send = (...args) =>
    server
      .connect()
      .call(...args)
      .then((reply) => replies.push(reply));
  const calls = [send('INCR', 'n')];
  await until(() => operations.includes('sync'));
  calls.push(send('INCR', 'n'), send('INCR', 'n'), send('GET', 'n'));
  await until(() => server.engine.unit.writeCount === 3);
  expect(replies).toEqual([]);
  gate.resolve();
  await Promise.all(calls);
  expect(replies).toEqual([1, 2, 3, '3']);
  expect(operations).toEqual(['write', 'sync', 'write', 'sync']);
});

test.each([
  ['always', /^write/, 'ENOSPC', 'No space left on device'],
  ['always', /^sync/, 'EIO', 'I/o error'],
  ['everysec', /^write/, 'ENOSPC', 'No space left on device'],
])(
  'with appendfsync %s and a failing %s, nothing unstored is acknowledged or shown',
  async (appendfsync, pattern, code, text) => {
    const disk = new SimulatedDisk();
    const server = await openOn(disk, { appendfsync });
    const client = await RawClient.connect((await server.instance.listeners.listen({})).port);
    const refusal = `-MISCONF Errors writing to the AOF file: ${text}`;
    await client.call('MSET', 'old', 1, 'stock', 5);
    failOn(disk, pattern, code);
    expect(await client.send('DECR', 'stock')).toBe(
      `${refusal}. The command ran, but what it wrote or read may be lost.\r\n`,
    );
    for (const line of ['SET other 1', 'PING', 'GET stock', 'MGET old stock', 'KEYS *', 'DBSIZE', 'SYNC']) {
      expect(await client.send(...line.split(' ')), line).toBe(`${refusal}\r\n`);
    }
    for (const script of ["redis.call('set', 'x', 1)", "return redis.call('get', 'stock')", '#!lua\nreturn 1']) {
      expect(await client.send('EVAL', script, 0), script).toMatch(/^-MISCONF/);
    }
    expect(await client.call('EVAL', "return redis.call('get', 'old')", 0)).toBe('1');
    expect(await server.info('aof_last_write_status')).toBe('err');
    expect(
      await askAfterRestart(
        disk.afterPowerCut(() => true),
        ['GET', 'old'],
      ),
    ).toBe('1');

    disk.onOperation = () => {};
    await until(async () => (await client.call('PING')) === 'PONG');
    expect(await client.call('MGET', 'stock', 'other')).toEqual(['4', null]);
    expect(await askAfterRestart(disk.afterPowerCut(), ['MGET', 'old', 'stock'])).toEqual(['1', '4']);
  },
);

test('closing on a failing disk rejects, and SHUTDOWN goes on serving unless it is forced', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk);
  failOn(disk, /^write/, 'ENOSPC');
  await server.call('SET', 'a', 1);
  expect((await server.call('SHUTDOWN')).message).toBe('ERR Errors trying to SHUTDOWN. Check logs.');
  expect(await server.call('GET', 'b')).toBe(null);
  await server.call('SHUTDOWN', 'FORCE');
  await server.instance.closed;

  disk.onOperation = () => {};
  const next = await openOn(disk);
  failOn(disk, /^write/, 'ENOSPC');
  await next.call('SET', 'a', 1);
  await expect(next.close()).rejects.toThrow('ENOSPC');
});

test('a failed save stops writes while there are save points, until a save succeeds', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { appendonly: false, save: HOURLY });
  await server.call('SET', 'a', 1);
  failOn(disk, /^rename/, 'EIO');
  expect((await server.call('SAVE')).message).toMatch(/^ERR the RDB file was not saved: EIO/);
  expect((await server.call('SET', 'a', 2)).message).toMatch(/^MISCONF Redis is configured to save RDB snapshots/);
  expect(await server.call('GET', 'a')).toBe('1');
  disk.onOperation = () => {};
  await until(async () => (await server.call('SET', 'a', 2)) === 'OK');
  expect(Object.keys(disk.files)).toEqual([RDB]);
});

test('the log is rewritten once it has doubled, and the old files go', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { 'auto-aof-rewrite-min-size': 2000 });
  await server.call('SET', 'a', 'x'.repeat(1000));
  expect(await server.info('aof_rewrites')).toBe('1');
  await server.call('SET', 'a', 'y'.repeat(1000));
  await until(async () => (await server.info('aof_rewrites')) === '2');
  await server.idle();
  expect(Object.keys(disk.files).sort()).toEqual([`${AOF}.2.base.rdb`, `${AOF}.2.incr.aof`, `${AOF}.manifest`]);
  expect(Number(await server.info('aof_current_size'))).toBe(disk.files[`${AOF}.2.base.rdb`].length);
});

test('after CONFIG SET appendonly yes, every answered write is on disk', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { appendonly: false });
  await server.call('SET', 'before', 1);
  for (const value of ['yes', 'no', 'yes']) void server.call('CONFIG', 'SET', 'appendonly', value);
  await server.call('SET', 'after', 2);
  expect(await askAfterRestart(disk.afterPowerCut(), ['MGET', 'before', 'after'])).toEqual(['1', '2']);
});

test('a log that cannot start refuses writes until it can, or is turned off', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { appendonly: false });
  const isWritable = async () => (await server.call('INCR', 'n')) > 0;
  failOn(disk, /^write/, 'ENOSPC');
  await server.call('CONFIG', 'SET', 'appendonly', 'yes');
  expect(await isWritable()).toBe(false);
  await server.call('CONFIG', 'SET', 'appendonly', 'no');
  await until(isWritable);
  await server.call('CONFIG', 'SET', 'appendonly', 'yes');
  expect(await isWritable()).toBe(false);
  disk.onOperation = () => {};
  await until(isWritable);
  expect(await askAfterRestart(disk.afterPowerCut(), ['GET', 'n'])).toBe(await server.call('GET', 'n'));
});

test('a key that expired after it was last written does not confuse the replay', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk);
  server.engine.clock.freeze(1000);
  await server.call('SET', 'kept', 1, 'PX', 50);
  await server.call('SET', 'gone', 1, 'PX', 50);
  await server.call('BGREWRITEAOF');
  await server.idle();
  await server.call('INCR', 'gone');
  await server.call('PERSIST', 'kept');
  expect(await askAfterRestart(disk.afterPowerCut(), ['MGET', 'kept', 'gone'])).toEqual(['1', null]);
});

test('a write that waits for the first base is not acknowledged by a shutdown that gives the base up', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { appendonly: false, 'busy-reply-threshold': 1 });
  void server.call('CONFIG', 'SET', 'appendonly', 'yes');
  const reply = server.call('SET', 'a', 1);
  void server.connect().call('EVAL', 'while true do end', 0);
  await expect(server.close()).rejects.toThrow('the first base was not finished');
  expect((await reply).message).toMatch(/^MISCONF/);
});

test('a long script does not show a write whose sync failed while it ran', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk);
  failOn(disk, /^write/, 'ENOSPC');
  const script = "local seen = redis.call('get', 'a') for i = 1, 3e7 do end return seen";
  const replies = await Promise.all([server.call('SET', 'a', 1), server.connect().call('EVAL', script, 0)]);
  for (const reply of replies) expect(reply.message).toMatch(/^MISCONF/);
});
