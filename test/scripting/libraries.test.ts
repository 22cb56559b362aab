import { expect, test } from 'vitest';
import { serverForTest } from '../helpers/server.js';

const libraryOf = (name, table = 'redis') =>
  `#!lua name=${name}\n${table}.register_function('${name}', function() return ${table}.call('ECHO', '${name}') end)`;

test('a library that uses `server` is refused from a client of Redis, and loads from stored data', async () => {
  const server = await serverForTest();
  const client = await server.connect();
  const source = libraryOf('old', 'server');
  expect((await client.call('FUNCTION', 'LOAD', source)).message).toContain("nonexistent global variable 'server'");
  server.engine.libraries.load(source, false);
  expect(await client.call('FCALL', 'old', 0)).toBe('old');
  expect((await client.call('FUNCTION', 'LOAD', 'REPLACE', source)).message).toContain("variable 'server'");
});

test('a rollback takes back libraries that were added around a deletion', async () => {
  const client = await (await serverForTest()).connect();
  await client.call('FUNCTION', 'LOAD', libraryOf('kept'));
  const before = await client.call('FUNCTION', 'LIST');
  await client.call('MULTI');
  await client.call('FUNCTION', 'LOAD', libraryOf('First'));
  await client.call('FUNCTION', 'DELETE', 'kept');
  await client.call('FUNCTION', 'LOAD', libraryOf('second'));
  await client.call('FCALL', 'nothing', 0);
  expect(await client.call('EXEC', 'ATOMIC')).toBeInstanceOf(Error);
  expect(await client.call('FUNCTION', 'LIST')).toEqual(before);
  expect(await client.call('FCALL', 'kept', 0)).toBe('kept');
  for (const name of ['First', 'first', 'second']) {
    expect((await client.call('FCALL', name, 0)).message).toBe('ERR Function not found');
  }
});

test('servers of both products in one process keep their own table orders', async () => {
  const source = `local names = {}
    for name in pairs(redis.pcall('nothing')) do names[#names + 1] = name end
    for name in pairs({one = 1, two = 2, three = 3, four = 4}) do names[#names + 1] = name end
    return table.concat(names, ' ')`;
  const clients = [];
  for (const compat of ['redis-8.8', 'valkey-9']) clients.push(await (await serverForTest({ compat })).connect());
  const orders = [];
  for (const client of [...clients, ...clients]) orders.push(await client.call('EVAL', source, 0));
  const [ofRedis, ofValkey] = [
    'ignore_error_stats_update err one four three two',
    'ignore_error_stats_update err four one three two',
  ];
  expect(orders).toEqual([ofRedis, ofValkey, ofRedis, ofValkey]);
});
