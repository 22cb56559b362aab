import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Atomis } from '../../src/index.js';
import { folderForTest } from '../helpers/connected.js';
import { atomisNode } from '../node/replication/nodes.js';

const SECRET = 'b840fc02d524045429941cc15f59e41cb7be6c52';
const renames = [
  ['FLUSHALL', ''],
  ['config', SECRET],
  ['SET', 'put'],
  ['failover', ''],
];
const unknown = expect.stringMatching(/^-ERR unknown (Redis )?command/i);

test('the old name is gone and the new one works, alone, in MULTI and in scripts', async () => {
  const { call } = await atomisNode({ renames });
  expect([await call('FLUSHALL'), await call('set', 'a', 1), await call('CONFIG', 'GET', 'port')]).toEqual([
    unknown,
    unknown,
    unknown,
  ]);
  expect(await call(SECRET.toUpperCase(), 'GET', 'databases')).toEqual(['databases', '16']);
  for (const request of [['MULTI'], ['Put', 'a', 1]]) await call(...request);
  expect(await call('EXEC')).toEqual(['OK']);
  expect(await call('EVAL', "for i = 1, 3 do redis.call('put', 'a', i) end return redis.call('get', 'a')", 0)).toBe(
    '3',
  );
  expect(await call('EVAL', "return redis.call('flushall')", 0)).toEqual(unknown);
  expect(await call('COMMAND', 'INFO', 'flushall')).toEqual([null]);
  expect(await call('COMMAND', 'LIST', 'FILTERBY', 'PATTERN', 'flush*')).toEqual(['flushdb']);
  expect(await (await atomisNode()).call('FLUSHALL')).toBe('OK');
});

test('ACL rules name a command as it was', async () => {
  const { call } = await atomisNode({ renames });
  await call('ACL', 'SETUSER', 'default', '-set');
  expect(await call('PUT', 'a', 1)).toMatch(/^-NOPERM .*'set' command/);
});

test('a replica applies a command that its clients cannot send', async () => {
  const [primary, replica] = [await atomisNode(), await atomisNode({ renames })];
  await replica.follow(primary);
  for (const request of [['SET', 'a', 1], ['FLUSHALL'], ['SET', 'b', 2], ['WAIT', 1, 0]])
    await primary.call(...request);
  expect(await replica.call('KEYS', '*')).toEqual(['b']);
});

test('the log has the declared names, so it loads under any others', async () => {
  const dir = folderForTest();
  const first = await Atomis.open({ dir, config: { 'rename-command': 'SET put' } });
  await first.connect().call('PUT', 'a', '1');
  await first.connect().call('EVAL', "redis.call('put', 'b', '2')", 0);
  await first.close();
  const folder = join(dir, 'appendonlydir');
  const log = readFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.includes('incr')),
    ),
    'latin1',
  );
  expect(log.match(/\b(set|put)\b/gi)).toEqual(['SET', 'SET']);
  const second = await Atomis.open({ dir, config: { 'rename-command': 'SET "" DEL set' } });
  expect(await second.connect().call('MGET', 'a', 'b')).toEqual(['1', '2']);
  await second.close();
});

test.each([
  ['NOSUCH x', 'rename-command NOSUCH: there is no such command'],
  ['SET get', 'rename-command SET: a command has the new name already'],
  ['SET', 'give a command and its new name'],
])('%j stops the start', (pairs, message) =>
  expect(Atomis.open({ config: { 'rename-command': pairs } })).rejects.toThrow(message),
);
