import { expect, onTestFinished, test } from 'vitest';
import { startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { serverForTest } from '../../helpers/server.js';

/** Short, long enough to be compressed, and with Windows line ends and bytes that are no text. */
const LIBRARIES = {
  small: "#!lua name=small\nredis.register_function('small', function() return 'small' end)",
  large: `#!lua name=large\n${'-- padding\n'.repeat(3000)}redis.register_function('large', function() return 'large' end)`,
  odd: "#!lua name=odd\r\n-- \xff\xfe\r\nredis.register_function('odd', function() return 'odd' end)\r\n",
};

test.each(['to Redis', 'from Redis'])('a FUNCTION DUMP payload goes %s', async (direction) => {
  const redis = await startReference();
  onTestFinished(() => redis.stop());
  const clients = [await (await serverForTest({ compat: 'redis-7.0' })).connect(), await RawClient.connect(redis.port)];
  const [source, target] = direction === 'to Redis' ? clients : clients.reverse();
  expect(await target.call('FUNCTION', 'RESTORE', await source.call('FUNCTION', 'DUMP'))).toBe('OK');
  for (const code of Object.values(LIBRARIES)) await source.call('FUNCTION', 'LOAD', code);

  const payload = await source.call('FUNCTION', 'DUMP');
  expect(await target.call('FUNCTION', 'RESTORE', payload)).toBe('OK');
  expect((await target.call('FUNCTION', 'RESTORE', payload)).message).toMatch(/^ERR Library \w+ already exists$/);
  expect(await target.call('FUNCTION', 'RESTORE', payload, 'REPLACE')).toBe('OK');
  for (const [name, code] of Object.entries(LIBRARIES)) {
    expect(await target.call('FCALL', name, 0)).toBe(name);
    expect((await target.call('FUNCTION', 'LIST', 'LIBRARYNAME', name, 'WITHCODE'))[0].at(-1)).toBe(code);
  }
});
