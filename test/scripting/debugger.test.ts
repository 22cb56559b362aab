import { expect, test, vi } from 'vitest';
import { Atomis } from '../../src/index.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { tempDir } from '../helpers/processes.js';
import { RawClient } from '../helpers/raw-client.js';

const TWO_WRITES = "redis.call('INCR', 'n')\nredis.call('INCR', 'n')\nreturn 1";

/** A session that is stopped after its first line. */
async function stopped(mode, source = TWO_WRITES, options = {}) {
  const { db, b } = await embeddedForTest(options);
  const client = await RawClient.connect((await db.listen()).port);
  await client.call('SCRIPT', 'DEBUG', mode);
  await client.call('EVAL', source, 0);
  await client.call('step');
  return { db, client, other: b };
}

test.each([
  ['yes', null],
  ['sync', '2'],
])('in mode %s, others wait, and are served when the client vanishes', async (mode, value) => {
  const { client, other } = await stopped(mode);
  const read = other.call('GET', 'n');
  client.close();
  expect(await read).toBe(value);
  expect(await other.call('EVAL', "return redis.call('INCR', 'm')", 0)).toBe(1);
});

const IMPATIENT = { config: { 'busy-reply-threshold': 20 } };

test('others get BUSY in the end, and SCRIPT KILL undoes the script', async () => {
  const { client, other } = await stopped('yes', TWO_WRITES, IMPATIENT);
  expect((await send(other, 'GET n')).code).toBe('BUSY');
  expect(await send(other, 'SCRIPT KILL')).toBe('OK');
  await client.closed;
  await vi.waitFor(async () => expect(await send(other, 'GET n')).toBeNull());
});

test('an endless loop stops by itself, and ends once its client has gone', async () => {
  const { client, other } = await stopped('sync', 'local a = 1\nwhile true do end', IMPATIENT);
  expect((await client.call('continue'))[0]).toBe('* Stopped at 2, stop reason = timeout reached, infinite loop?');
  client.close();
  await vi.waitFor(async () => expect(await send(other, 'PING')).toBe('PONG'), 5000);
});

test('commands that are sent together are answered in order', async () => {
  const { client } = await stopped('yes');
  const replies = await Promise.all([
    client.call('e', '1'),
    client.call('r', 'get', 'n'),
    client.call('c'),
    client.next(),
  ]);
  expect(replies).toEqual([['<retval> 1'], ['<redis> get n', '<reply> "1"'], ['<endsession>'], ':1\r\n']);
});

test('closing the instance in a session keeps what was written before it, and no more', async () => {
  const options = { dir: tempDir(), config: { appendonly: false, save: '3600 1', ...IMPATIENT.config } };
  const { db, a, b } = await embeddedForTest(options);
  await send(a, 'SET n 5', 'SCRIPT DEBUG YES', ['EVAL', TWO_WRITES, 0], 'step');
  expect((await send(b, 'PING')).code).toBe('BUSY');
  await db.close();
  await using again = await Atomis.open(options);
  expect(await again.connect().call('GET', 'n')).toBe('5');
});

test('refuses EVALSHA and MULTI, until it is switched off', async () => {
  const { a } = await embeddedForTest();
  const sha = await send(a, 'SCRIPT DEBUG YES', ['SCRIPT', 'LOAD', 'return 1']);
  expect((await send(a, `EVALSHA ${sha} 0`)).message).toMatch('use EVAL instead');
  expect((await send(a, 'MULTI', ['EVAL', 'return 1', 0], 'EXEC'))[0].message).toMatch('inside MULTI');
  expect(await send(a, 'SCRIPT DEBUG NO', `EVALSHA ${sha} 0`)).toBe(1);
});
