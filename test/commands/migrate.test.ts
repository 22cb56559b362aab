import { expect, test } from 'vitest';
import { freePort } from '../helpers/processes.js';
import { atomisNode, showErrors } from '../node/replication/nodes.js';

async function pair(settings) {
  const [source, target] = await Promise.all([atomisNode(), atomisNode(settings)]);
  await source.call('MSET', 'a', 1, 'b', 2);
  const request = (key, ...options) => ['MIGRATE', '127.0.0.1', target.port, key, 0, 20_000, ...options];
  return { source, target, request, migrate: (...args) => source.call(...request(...args)) };
}

test('keys move with their expiry, and one that the target refuses stays', async () => {
  const { source, target, migrate } = await pair();
  await source.call('EXPIRE', 'b', 600);
  await target.call('SET', 'a', 'old');
  expect(await migrate('', 'KEYS', 'a', 'none', 'b')).toMatch(/^-ERR Target instance replied with error: BUSYKEY/);
  expect([await source.call('KEYS', '*'), await target.call('MGET', 'a', 'b')]).toEqual([['a'], ['old', '2']]);
  expect(await target.call('TTL', 'b')).toBeGreaterThan(500);
  expect([await migrate('a', 'COPY', 'REPLACE'), await migrate('none')]).toEqual(['OK', 'NOKEY']);
  expect([await source.call('GET', 'a'), await target.call('GET', 'a')]).toEqual(['1', '1']);
});

test('a password may be any word, and is kept out of the slow log', async () => {
  const { source, migrate } = await pair({ requirepass: 'keys' });
  await source.call('CONFIG', 'SET', 'slowlog-log-slower-than', 0);
  expect(await migrate('a')).toMatch(/NOAUTH/);
  expect(await migrate('a', 'AUTH', 'keys')).toBe('OK');
  expect((await source.call('SLOWLOG', 'GET', 1))[0][3].slice(-2)).toEqual(['AUTH', '(redacted)']);
});

test('no other client changes a key on its way', async () => {
  const { source, target, request } = await pair();
  const other = await source.connect();
  await target.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  const moved = source.pipeline([['MULTI'], request('a'), ['EXISTS', 'a'], ['EXEC']]);
  await target.shows({ blocked_clients: '1' });
  const counted = other.call('INCR', 'a');
  await target.call('CLIENT', 'UNPAUSE');
  expect((await moved).at(-1)).toBe('*2\r\n+OK\r\n:0\r\n');
  expect([showErrors(await counted), await target.call('GET', 'a')]).toEqual([1, '1']);
});

test('a target that is absent or silent leaves the key', async () => {
  const { source } = await pair();
  expect(await source.call('MIGRATE', '127.0.0.1', await freePort(), 'a', 0, 500)).toMatch(/^-IOERR .* connecting/);
  const silent = await atomisNode();
  await silent.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  expect(await source.call('MIGRATE', '127.0.0.1', silent.port, 'a', 0, 200)).toMatch(/^-IOERR/);
  expect(await source.call('GET', 'a')).toBe('1');
});
