// What a primary and a replica do together. It runs with Atomis or real Redis in either role.
import { expect, test } from 'vitest';
import { caughtUp, eventually, LIBRARY } from './nodes.js';
import { dial } from './wire.js';

const READ_ONLY = "-READONLY You can't write against a read only replica.";
const STALE = "-MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.";
const TOO_FEW = '-NOREPLICAS Not enough good replicas to write.';

export function pairSuite(startPrimary, startReplica) {
  async function pair(...requests) {
    const [primary, replica] = await Promise.all([startPrimary(), startReplica()]);
    await primary.pipeline(requests);
    await replica.follow(primary);
    await primary.shows({ slave0: expect.stringContaining('state=online') });
    return { primary, replica };
  }

  test('a full sync replaces keys and functions, and the stream follows', async () => {
    const [primary, replica] = await Promise.all([startPrimary(), startReplica()]);
    await primary.call('SET', 'stock', 5);
    await primary.call('FUNCTION', 'LOAD', LIBRARY);
    await replica.call('SET', 'own', 1);
    await replica.follow(primary);
    await primary.call('FCALL', 'sell', 1, 'stock');
    expect(await primary.call('WAIT', 1, 0)).toBe(1);
    expect(await replica.call('KEYS', '*')).toEqual(['stock']);
    expect(await replica.call('FCALL_RO', 'left', 1, 'stock')).toBe('4');
    expect(await replica.call('ROLE')).toEqual(['slave', '127.0.0.1', primary.port, 'connected', expect.any(Number)]);
    expect((await primary.call('ROLE'))[2]).toEqual([['127.0.0.1', `${replica.port}`, expect.any(String)]]);
    expect(await replica.call('CONFIG', 'GET', 'replicaof')).toEqual(['replicaof', `127.0.0.1 ${primary.port}`]);
    expect(await replica.call('SLAVEOF', '127.0.0.1', primary.port)).toBe('OK Already connected to specified master');
  });

  test('a cut link resumes, in the database that was selected', async () => {
    const { primary, replica } = await pair(['SELECT', 3]);
    await primary.call('INCR', 'n');
    await primary.call('WAIT', 1, 0);
    await primary.pipeline([
      ['CLIENT', 'KILL', 'TYPE', 'replica'],
      ['INCR', 'n'],
    ]);
    await caughtUp(primary, replica);
    expect(await replica.call('CLIENT', 'KILL', 'TYPE', 'master')).toBe(1);
    await primary.call('INCR', 'n');
    await caughtUp(primary, replica);
    await replica.call('SELECT', 3);
    expect(await replica.call('GET', 'n')).toBe('3');
    expect(await primary.info()).toMatchObject({ sync_full: '1', sync_partial_ok: '2' });
  });

  test('a replica that missed more than the backlog gets a full sync', async () => {
    const { primary, replica } = await pair(['CONFIG', 'SET', 'repl-backlog-size', 16_384]);
    await primary.pipeline([
      ['MULTI'],
      ['CLIENT', 'KILL', 'TYPE', 'replica'],
      ...Array.from({ length: 20 }, () => ['SETRANGE', 'big', 0, 'x'.repeat(20_000)]),
      ['EXEC'],
    ]);
    await primary.shows({ sync_full: '2', sync_partial_ok: '0' });
    await caughtUp(primary, replica);
    expect(await replica.call('STRLEN', 'big')).toBe(20_000);
  });

  test('after a promotion, the old primary follows without a full sync', async () => {
    const { primary, replica } = await pair(['CONFIG', 'SET', 'repl-ping-replica-period', 3600]);
    await primary.call('SET', 'a', 1);
    await caughtUp(primary, replica);
    const { master_replid, master_repl_offset } = await primary.info();
    await replica.call('REPLICAOF', 'no', 'one');
    await replica.call('SET', 'b', 2);
    await primary.follow(replica);
    await caughtUp(replica, primary);
    expect(await primary.call('MGET', 'a', 'b')).toEqual(['1', '2']);
    expect(await replica.info()).toMatchObject({
      role: 'master',
      master_replid2: master_replid,
      second_repl_offset: `${Number(master_repl_offset) + 1}`,
      sync_full: '0',
      sync_partial_ok: '1',
    });
  });

  test('an old primary that wrote after the promotion gets a full sync', async () => {
    const { primary, replica } = await pair();
    await replica.call('REPLICAOF', 'no', 'one');
    await replica.call('SET', 'kept', 'x'.repeat(100));
    await primary.call('SET', 'lost', 1);
    await primary.follow(replica);
    expect(await primary.call('KEYS', '*')).toEqual(['kept']);
    expect(await replica.info()).toMatchObject({ sync_full: '1', sync_partial_err: '1' });
  });

  test('a replica refuses writes, in transactions and scripts too', async () => {
    const { replica } = await pair(['SET', 'k', 'v'], ['FUNCTION', 'LOAD', LIBRARY]);
    expect(await replica.call('SET', 'k', 1)).toBe(READ_ONLY);
    await replica.call('MULTI');
    expect(await replica.call('DEL', 'k')).toBe(READ_ONLY);
    expect(await replica.call('EXEC')).toMatch(/^-EXECABORT/);
    expect(await replica.call('EVAL', "return redis.pcall('DEL', 'k')", 0)).toBe(READ_ONLY);
    expect(await replica.call('EVAL', '#!lua\nreturn 1', 0)).toBe(READ_ONLY);
    expect(await replica.call('FCALL', 'sell', 1, 'k')).toBe(READ_ONLY);
    expect(await replica.call('FUNCTION', 'FLUSH')).toBe(READ_ONLY);
    expect(await replica.call('EVAL', "return redis.call('GET', 'k')", 0)).toBe('v');
    expect(await replica.call('EVAL_RO', "return redis.call('GET', 'k')", 0)).toBe('v');
    expect(await replica.call('EVAL', "#!lua flags=no-writes\nreturn redis.call('GET', 'k')", 0)).toBe('v');
    expect(await replica.call('FCALL', 'left', 1, 'k')).toBe('v');
    expect(await replica.call('WAIT', 0, 0)).toMatch(/^-ERR WAIT cannot be used with replica instances/);
    await replica.call('CONFIG', 'SET', 'replica-read-only', 'no');
    expect(await replica.call('SET', 'k', 1)).toBe('OK');
  });

  test('without its link, a replica can refuse to serve stale data', async () => {
    const { primary, replica } = await pair(['SET', 'k', 'v'], ['FUNCTION', 'LOAD', LIBRARY]);
    await primary.pipeline([
      ['CONFIG', 'SET', 'requirepass', 'locked'],
      ['CLIENT', 'KILL', 'TYPE', 'replica'],
    ]);
    await replica.shows({ master_link_status: 'down', master_link_down_since_seconds: expect.stringMatching(/^\d+$/) });
    expect(await replica.call('GET', 'k')).toBe('v');
    expect(await replica.call('SYNC')).toBe("-NOMASTERLINK Can't SYNC while not connected with my master");
    await replica.call('CONFIG', 'SET', 'replica-serve-stale-data', 'no');
    expect(await replica.call('GET', 'k')).toBe(STALE);
    expect(await replica.call('EVAL', 'return 1', 0)).toBe(STALE);
    expect(await replica.call('FCALL_RO', 'left', 1, 'k')).toBe(STALE);
    expect(await replica.call('FCALL_RO', 'hello', 0)).toBe('hello');
    expect(await replica.call('EVAL', "#!lua flags=no-writes,allow-stale\nreturn redis.pcall('GET', 'k')", 0)).toBe(
      '-ERR Can not execute the command on a stale replica',
    );
    await replica.call('CONFIG', 'SET', 'masterauth', 'locked');
    await eventually(async () => expect(await replica.call('GET', 'k')).toBe('v'));
  });

  test('a replica signs in as masteruser', async () => {
    const [primary, replica] = await Promise.all([startPrimary(), startReplica()]);
    await primary.call('ACL', 'SETUSER', 'copier', 'on', '>secret', '+psync', '+replconf', '+ping');
    await primary.call('CONFIG', 'SET', 'requirepass', 'other');
    await replica.call('CONFIG', 'SET', 'masteruser', 'copier', 'masterauth', 'secret');
    await replica.follow(primary);
    expect(await primary.call('CLIENT', 'LIST', 'TYPE', 'replica')).toContain('user=copier');
  });

  test('the primary decides when a key expires', async () => {
    const { primary, replica } = await pair(['DEBUG', 'SET-ACTIVE-EXPIRE', 0]);
    await primary.call('SET', 'k', 'v', 'PX', 1);
    await caughtUp(primary, replica);
    await eventually(async () => expect(await replica.call('GET', 'k')).toBe(null));
    expect(await replica.call('DBSIZE')).toBe(1);
    expect(await primary.call('GET', 'k')).toBe(null);
    await caughtUp(primary, replica);
    expect(await replica.call('DBSIZE')).toBe(0);
  });

  test("a writable replica expires its own keys, and not the primary's", async () => {
    const { primary, replica } = await pair(['DEBUG', 'SET-ACTIVE-EXPIRE', 0]);
    await replica.call('CONFIG', 'SET', 'replica-read-only', 'no');
    await primary.call('SET', 'shared', 'v', 'PX', 1);
    await caughtUp(primary, replica);
    await replica.pipeline([
      ['SET', 'own', 'v', 'PX', 1],
      ['SET', 'lasting', 'v', 'EX', 1000],
    ]);
    await replica.shows({ expired_keys: '1', db0: expect.stringContaining('keys=2,') });
  });

  test('min-replicas-to-write refuses writes while too few replicas follow', async () => {
    const { primary, replica } = await pair();
    await primary.call('CONFIG', 'SET', 'min-replicas-to-write', 1);
    expect(await primary.call('SET', 'k', 'v')).toBe('OK');
    const queued = await primary.connect();
    await queued.call('MULTI');
    await queued.call('DEL', 'k');
    await replica.call('REPLICAOF', 'no', 'one');
    await primary.shows({ min_slaves_good_slaves: '0' });
    expect(await primary.call('DEL', 'k')).toBe(TOO_FEW);
    expect((await queued.call('EXEC')).message).toBe(`EXECABORT Transaction discarded because of: ${TOO_FEW.slice(1)}`);
    expect(await primary.call('EVAL', "return redis.pcall('DEL', 'k')", 0)).toBe(TOO_FEW);
    expect(await primary.call('EVAL', '#!lua\nreturn 1', 0)).toBe(TOO_FEW);
    expect(await primary.call('EVAL', "return redis.call('GET', 'k')", 0)).toBe('v');
  });

  test('WAIT gives the number of replicas that have the writes', async () => {
    const { primary } = await pair();
    await primary.call('SET', 'k', 'v');
    expect(await primary.call('WAIT', 1, 0)).toBe(1);
    expect(await primary.call('WAIT', 2, 20)).toBe(1);
    expect((await primary.pipeline([['MULTI'], ['WAIT', 2, 0], ['EXEC']]))[2]).toMatch(/^\*1\r\n:[01]\r\n$/);
    expect(await primary.call('WAIT', 1, -1)).toBe('-ERR timeout is negative');
  });

  test('becoming a replica releases blocked clients, and aborts a queued write', async () => {
    const [primary, replica] = await Promise.all([startPrimary(), startReplica()]);
    const [blocked, queued] = [await replica.connect(), await replica.connect()];
    const popped = blocked.call('BLPOP', 'jobs', 0);
    await queued.call('MULTI');
    await queued.call('SET', 'k', 'v');
    await replica.shows({ blocked_clients: '1' });
    await replica.follow(primary);
    expect((await popped).message).toBe(
      'UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)',
    );
    await blocked.closed;
    expect((await queued.call('EXEC')).message).toMatch(/^EXECABORT .*READONLY/);
  });

  test('the stream reaches subscribers, watchers and blocked readers on the replica', async () => {
    const { primary, replica } = await pair();
    const [subscriber, reader] = [await replica.connect(), await replica.connect()];
    await subscriber.call('SUBSCRIBE', 'news');
    const entries = reader.call('XREAD', 'BLOCK', 0, 'STREAMS', 'log', 0);
    await replica.call('WATCH', 'log');
    await primary.pipeline([
      ['XADD', 'log', '1-1', 'a', 'b'],
      ['PUBLISH', 'news', 'hi'],
    ]);
    expect(await subscriber.next()).toContain('hi');
    expect(await entries).toEqual([['log', [['1-1', ['a', 'b']]]]]);
    expect((await replica.pipeline([['MULTI'], ['EXEC']]))[1]).toBe('*-1\r\n');
  });

  test('a unit is sent as its effects, inside MULTI if there are several', async () => {
    const primary = await startPrimary();
    await primary.call('CONFIG', 'SET', 'repl-ping-replica-period', 3600);
    const tap = dial(primary, 'SYNC');
    expect(await tap.snapshot()).toMatch(/^REDIS0010/);
    const requests =
      'MULTI,GET a,SET a 1,EXEC,SELECT 2,MULTI,INCR b,SELECT 3,INCR b,EXEC,DEL missing,DEBUG REPLICATE any thing';
    await primary.pipeline(requests.split(',').map((request) => request.split(' ')));
    await primary.call('EVAL', "redis.call('INCR', 'c') redis.call('INCR', 'd')", 0);
    const isRedis70 = (await primary.call('INFO', 'server')).includes('redis_version:7.0.');
    const opening = isRedis70 ? 'SELECT 2,MULTI' : 'MULTI,SELECT 2';
    const expected = `SELECT 0,SET a 1,${opening},INCR b,SELECT 3,INCR b,EXEC,any thing,MULTI,INCR c,INCR d,EXEC`;
    for (const command of expected.split(',')) expect(await tap.command()).toBe(command);
  });
}
