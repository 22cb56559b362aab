// What a transcript cannot show: time, randomness, limits and large values.
import { expect, test } from 'vitest';
import { numbered } from '../helpers/generators/values.js';
import { serverForTest } from '../helpers/server.js';

async function open() {
  const server = await serverForTest();
  const client = await server.connect();
  const effects = [];
  server.engine.unit.effectsCommitted.listen((committed) => effects.push(...committed.map(({ args }) => args)));
  return { engine: server.engine, call: (...args) => client.call(...args), effects };
}

test.for([
  ['SRANDMEMBER', 'set', '-9223372036854775807'],
  ['SRANDMEMBER', 'long', -100_000],
  ['HRANDFIELD', 'hash', -999_999_999, 'WITHVALUES'],
  ['SORT', 'list', 'DESC', ...numbered(5000, () => ['GET', '#']).flat()],
])('%s %s %s is refused, since its reply could not fit in memory', async (request) => {
  const { call } = await open();
  await call('SADD', 'set', 'a');
  await call('SADD', 'long', 'x'.repeat(100_000));
  await call('HSET', 'hash', 'a', 1);
  await call('RPUSH', 'list', ...numbered(5000, String));
  expect((await call(...request)).message).toBe('ERR value is out of range, the reply would take more than 512 MB');
});

test.for([1, 5, 60, 99, 100, 200])('a sample of %d has different members, and reaches all of them', async (count) => {
  const { call } = await open();
  await call('SADD', 'set', ...numbered(100, (at) => `m${at}`));
  const seen = new Set();
  for (let round = 0; round < 5000 && seen.size < 100; round++) {
    const sample = await call('SRANDMEMBER', 'set', count);
    expect(new Set(sample).size).toBe(Math.min(count, 100));
    for (const member of sample) seen.add(member);
  }
  expect(seen.size).toBe(100);
});

test('SPOP is logged as the removal of what it drew', async () => {
  const { call, effects } = await open();
  await call('SADD', 'set', ...numbered(10, (at) => at));
  const [one, three, rest] = [await call('SPOP', 'set'), await call('SPOP', 'set', 3), await call('SPOP', 'set', 6)];
  expect(effects.slice(1)).toEqual([
    ['SREM', 'set', one],
    ['SREM', 'set', ...three],
    ['DEL', 'set'],
  ]);
  expect([one, ...three, ...rest].sort()).toEqual(numbered(10, String));
});

test('a BITFIELD that only lengthens its string is logged', async () => {
  const { call, effects } = await open();
  const request = ['BITFIELD', 'key', 'OVERFLOW', 'FAIL', 'SET', 'u2', '30', '9'];
  expect([await call(...request), await call('STRLEN', 'key'), effects]).toEqual([[null], 4, [request]]);
});

test('where a primary decides on expiry, a past time hides a key and deletes nothing', async () => {
  const { call, engine } = await open();
  engine.store.deletesExpired = false;
  await call('SET', 'key', 'value');
  expect(await call('PEXPIREAT', 'key', 1)).toBe(1);
  const replies = [await call('GET', 'key'), await call('KEYS', '*'), await call('SCAN', 0), await call('DBSIZE')];
  expect(replies).toEqual([null, [], ['0', []], 1]);
  expect(await call('RANDOMKEY')).toBe('key');
});

test.for([
  ['SCAN', (names) => ['MSET', ...names.flatMap((name) => [name, 1])], []],
  ['SSCAN', (names) => ['SADD', 'key', ...names], ['key']],
  ['HSCAN', (names) => ['HSET', 'key', ...names.flatMap((name) => [name, name])], ['key']],
])('%s takes steps of COUNT, and meets everything that matches', async ([command, fill, key]) => {
  const { call } = await open();
  const names = numbered(1000, (at) => `name${at}`);
  await call(...fill(names));
  const seen = new Set();
  let steps = 0;
  for (let cursor = 0; cursor !== '0'; steps++) {
    const [next, found] = await call(command, ...key, cursor, 'MATCH', '*7', 'COUNT', 100);
    for (const name of found) seen.add(name);
    cursor = next;
  }
  expect([steps, [...seen].sort()]).toEqual([10, names.filter((name) => name.endsWith('7')).sort()]);
});

test('small writes to a long string keep its storage', async () => {
  const { call, engine } = await open();
  await call('SETRANGE', 'key', 10_000_000, 'x');
  await call('APPEND', 'key', 'y');
  const storageOf = () => engine.store.databases[0].peek('key').storage;
  const before = storageOf();
  await call('APPEND', 'key', 'z');
  await call('SETRANGE', 'key', 5, 'abc');
  await call('SETBIT', 'key', 0, 1);
  await call('BITFIELD', 'key', 'INCRBY', 'u8', '#1', 65);
  expect(storageOf() === before).toBe(true);
  expect([await call('GETRANGE', 'key', 0, 7), await call('GETRANGE', 'key', -3, -1)]).toEqual([
    '\x80A\0\0\0abc',
    'xyz',
  ]);
});

test('the HyperLogLog self-test passes', async () => {
  const { call } = await open();
  expect(await call('PFSELFTEST')).toBe('OK');
});
