import { expect, test, vi } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { serverForTest } from '../../helpers/server.js';

test.each([
  ['*x\r\n', 'invalid multibulk length'],
  ['*3000000000\r\n', 'invalid multibulk length'],
  ['*1\r\nfoo\r\n', "expected '$', got 'f'"],
  ['*1\r\n$-1\r\n', 'invalid bulk length'],
  ['*1\r\n$01\r\n', 'invalid bulk length'],
  ['*1\r\n$2000000000\r\n', 'invalid bulk length'],
  ['set "a\r\n', 'unbalanced quotes in request'],
  ['a'.repeat(66_000), 'too big inline request'],
  [`*${'1'.repeat(66_000)}`, 'too big mbulk count string'],
])('malformed frame %# closes that connection only, after the replies before it', async (frame, complaint) => {
  const server = await serverForTest();
  const [client, other] = [await server.connect(), await server.connect()];
  client.write(`PING\r\n${frame}`);
  expect([await client.next(), await client.next()]).toEqual(['+PONG\r\n', `-ERR Protocol error: ${complaint}\r\n`]);
  await client.closed;
  expect(await other.call('PING')).toBe('PONG');
});

test('a connection that speaks HTTP is closed before its body runs', async () => {
  const server = await serverForTest();
  const client = await server.connect();
  client.write('POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k 1\r\n');
  await client.closed;
  expect(await (await server.connect()).call('DBSIZE')).toBe(0);
});

test('a slow reader holds up its own requests, and gets every reply in the end', async () => {
  const server = await serverForTest();
  const [slow, other] = [await server.connect(), await server.connect()];
  await other.call('SETRANGE', 'big', 1_000_000 - 1, 'x');
  slow.socket.removeAllListeners('data').pause();
  slow.write((encodeRequest(['GET', 'big']) + encodeRequest(['INCR', 'served'])).repeat(150));
  await vi.waitUntil(async () => (await other.call('GET', 'served')) > 30, 20_000);
  expect(Number(await other.call('GET', 'served'))).toBeLessThan(80);
  slow.socket.resume();
  await vi.waitUntil(async () => (await other.call('GET', 'served')) === '150', 20_000);
});

test('a client that closes its side still gets its replies', async () => {
  const client = await (await serverForTest()).connect();
  client.socket.end('INCR n\r\nINCR n\r\n');
  expect([await client.next(), await client.next()]).toEqual([':1\r\n', ':2\r\n']);
});

test('a client that leaves while blocked is handed no element', async () => {
  const server = await serverForTest();
  const [leaver, other] = [await server.connect(), await server.connect()];
  leaver.socket.end('BLPOP q 0\r\n');
  await leaver.closed;
  await other.call('RPUSH', 'q', 'x');
  expect(await other.call('LLEN', 'q')).toBe(1);
});

test('a queued transaction counts towards client-query-buffer-limit', async () => {
  const server = await serverForTest({ 'client-query-buffer-limit': 1024 * 1024 });
  const client = await server.connect();
  await client.call('MULTI');
  const replies = [];
  while (!client.isClosed) replies.push(await client.send('SET', 'k', 'x'.repeat(10_000)).catch(() => ''));
  expect(replies.filter((reply) => reply === '+QUEUED\r\n').length).toBeLessThan(110);
  expect(server.log.join()).toContain('client-query-buffer-limit');
});

test('requests that are read ahead run as if one by one, up to a malformed one or a change of limits', async () => {
  const server = await serverForTest();
  const client = await server.connect();
  await client.call('EVAL', "for i = 1, 5000 do redis.call('SET', i, i) end", 0);
  const odd = [
    ['EVAL', 'return 1', 'x'],
    ['EVAL', 'return 1', '9', 'k'],
    ['MSET', 'k'],
    ['GET'],
    ['NOPE'],
    ['SELECT', 'x'],
  ];
  const counted = Array.from({ length: 300 }, () => ['INCR', '1']);
  await client.call('CONFIG', 'SET', 'proto-max-bulk-len', '1mb');
  const raised = [
    ['CONFIG', 'SET', 'proto-max-bulk-len', '2mb'],
    ['SET', 'long', 'x'.repeat(1_500_000)],
  ];
  client.write(
    `${[...odd, ...counted, ...raised, ['GET', '1'], ['GET', '2']].map(encodeRequest).join('')}*x\r\nPING\r\n`,
  );
  for (const _ of odd) expect(await client.next()).toMatch(/^-ERR/);
  for (const at of counted.keys()) expect(await client.next()).toBe(`:${at + 2}\r\n`);
  for (const reply of ['+OK', '+OK', '$3\r\n301', '$1\r\n2', '-ERR Protocol error: invalid multibulk length']) {
    expect(await client.next()).toBe(`${reply}\r\n`);
  }
  await client.closed;
});
