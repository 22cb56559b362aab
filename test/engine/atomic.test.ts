import { describe, expect, test, vi } from 'vitest';
import { embeddedForTest, send } from '../helpers/embedded.js';

const atomic = (body) => ['EVAL', `#!lua flags=atomic\n${body}`, 0];

describe('EXEC ATOMIC', () => {
  test('names the failing command, and undoes the rest, SELECT included', async () => {
    const { a } = await embeddedForTest();
    const reply = await send(
      a,
      'SET word x',
      'MULTI',
      'SET first 1',
      'SELECT 1',
      'LPOP none -1',
      'SET last 1',
      'EXEC atomic',
    );
    expect(reply.message).toBe(
      'EXECABORT Transaction rolled back: command 3 (lpop) failed: ERR value is out of range, must be positive',
    );
    expect(await a.call('KEYS', '*')).toEqual(['word']);
    expect(await a.why()).toMatchObject({ cause: 'runtime-error', command: 'lpop' });
  });

  test('refuses what cannot be undone before anything runs, also from a script', async () => {
    const { a } = await embeddedForTest();
    const reply = await send(a, 'MULTI', 'SET k 1', 'CONFIG SET maxmemory 1gb', 'EXEC ATOMIC');
    expect(reply.message).toBe('EXECABORT Transaction discarded: command 2 (config|set) cannot be rolled back');
    expect(await send(a, 'CONFIG GET maxmemory')).toEqual(['maxmemory', '0']);
    expect((await send(a, atomic("redis.call('SET','k',1) redis.call('SLOWLOG','RESET')"))).message).toMatch(
      /'slowlog\|reset' cannot be rolled back/,
    );
    expect(await a.call('DBSIZE')).toBe(0);
  });

  test('wakes no blocked client', async () => {
    const { db, a, b } = await embeddedForTest();
    const popped = b.call('BLPOP', 'jobs', 0);
    await send(a, 'MULTI', 'RPUSH jobs undone', 'SELECT none', 'EXEC ATOMIC', 'RPUSH jobs kept');
    expect(await popped).toEqual(['jobs', 'kept']);
    expect(db.engine.store.usedBytes).toBe(0);
  });

  test('records as many steps for one SADD on a large set as on a small one', async () => {
    const { db, a } = await embeddedForTest();
    const stepsFor = async (size) => {
      await a.call('SADD', `set:${size}`, ...Array.from({ length: size }, (_, index) => `m${index}`));
      const undoTo = vi.spyOn(db.engine.unit.undoLog, 'undoTo');
      let steps;
      undoTo.mockImplementationOnce(function (length) {
        steps = this.length;
        undoTo.mockRestore();
        this.undoTo(length);
      });
      await send(a, 'MULTI', `SADD set:${size} new`, 'SELECT none', 'EXEC ATOMIC');
      expect(await a.call('SCARD', `set:${size}`)).toBe(size);
      return steps;
    };
    expect(await stepsFor(50_000)).toBe(await stepsFor(5));
  });
});

describe('the atomic flag', () => {
  test.each([
    ['an uncaught error', "error('no')", /no script/],
    ['a returned error', "return redis.error_reply('SOLD out')", /^SOLD out$/],
  ])('%s undoes the writes', async (_name, ending, message) => {
    const { a } = await embeddedForTest();
    expect((await send(a, atomic(`redis.call('SET','k',1) ${ending}`))).message).toMatch(message);
    expect(await a.call('DBSIZE')).toBe(0);
  });

  test('works for functions', async () => {
    const { a } = await embeddedForTest();
    const callback = "function(keys) redis.call('INCR', keys[1]) redis.call('LPOP', keys[1]) end";
    await a.call(
      'FUNCTION',
      'LOAD',
      `#!lua name=l\nredis.register_function{function_name='f', flags={'atomic'}, callback=${callback}}`,
    );
    expect((await send(a, 'FCALL f 1 k')).code).toBe('WRONGTYPE');
    expect(await a.call('DBSIZE')).toBe(0);
  });

  test('undoes only its own writes in a plain EXEC, and is undone with an atomic one', async () => {
    const { a } = await embeddedForTest();
    await send(a, 'MULTI', 'SET before 1', atomic("redis.call('SET','own',1) error('x')"), 'SET after 1', 'EXEC');
    await send(a, 'MULTI', atomic("redis.call('SET','nested',1)"), 'SELECT none', 'EXEC ATOMIC');
    expect((await a.call('KEYS', '*')).sort()).toEqual(['after', 'before']);
  });
});

describe('conditional EXEC', () => {
  test.each([
    ['IFEQ s 5', true],
    ['IFEQ s 6', false],
    ['IFEQ none 5', false],
    ['IFNE s 6', true],
    ['IFNE s 5', false],
    ['IFNE none 5', true],
    ['NX none', true],
    ['NX list', false],
    ['XX list', true],
    ['XX none', false],
    ['xx s ATOMIC ifeq s 5', true],
    ['XX s NX s', false],
  ])('%s commits: %s', async (conditions, commits) => {
    const { a } = await embeddedForTest();
    expect(await send(a, 'INCRBY s 5', 'RPUSH list x', 'MULTI', 'INCR n', `EXEC ${conditions}`)).toEqual(
      commits ? [1] : null,
    );
    expect(await a.call('EXISTS', 'n')).toBe(Number(commits));
  });

  test.each([
    ['IFEQ list x', 'WRONGTYPE Operation against a key holding the wrong kind of value'],
    ['IFEQ list', 'invalid check condition syntax'],
    ['NX a bogus', 'invalid check condition syntax'],
    ['bogus', "wrong number of arguments for 'exec' command"],
  ])('%s discards the transaction', async (conditions, reason) => {
    const { a } = await embeddedForTest();
    const reply = await send(a, 'RPUSH list x', 'MULTI', 'INCR n', `EXEC ${conditions}`);
    expect(reply.message).toBe(`EXECABORT Transaction discarded because of: ${reason}`);
    expect(await a.call('EXISTS', 'n')).toBe(0);
  });
});
