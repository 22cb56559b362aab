import { describe, expect, test } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { NO_ROOM, numbers, ROLLED_BACK, smallServerForTest } from '../../helpers/small-heap.js';

const KB = 'x'.repeat(1024);

/** Calls until one is refused, and gives that error. */
async function firstRefusal(client, argsOf) {
  for (let round = 0; ; round++) {
    const reply = await client.call(...argsOf(round));
    if (reply instanceof Error) return reply.message;
  }
}

async function expectAlive(server) {
  expect(await (await server.connect()).call('PING')).toBe('PONG');
}

describe('under a small heap', { timeout: 60_000 }, () => {
  test('5,000 connections work, and one more than maxclients is refused', async () => {
    const server = await smallServerForTest(['--maxclients', '5000']);
    const clients = [];
    while (clients.length < 5000) clients.push(...(await Promise.all(numbers(250).map(server.connect))));
    const counts = await Promise.all(clients.map((client) => client.call('INCR', 'count')));
    expect(new Set(counts).size).toBe(5000);
    expect(await (await server.connect()).next()).toBe('-ERR max number of clients reached\r\n');
    for (const client of clients) client.close();
  });

  test('a request past a limit is refused before the rest of it is sent', async () => {
    const server = await smallServerForTest(['--client-query-buffer-limit', '1mb']);
    const cases = [
      ['*67108865\r\n', 'invalid multibulk length'],
      ['*30000000\r\n', 'too many arguments for the memory that is left'],
      ['*1\r\n$536870912\r\n', 'invalid bulk length'],
      [KB.repeat(65), 'too big inline request'],
      [`*1\r\n$9999999\r\n${KB.repeat(1024)}`, 'client-query-buffer-limit'],
    ];
    for (const [bytes, message] of cases) {
      const client = await server.connect();
      client.write(bytes);
      expect(await client.next()).toContain(message);
      await client.closed;
    }
    const queuer = await server.connect();
    await queuer.call('MULTI');
    expect(await firstRefusal(queuer, () => ['ECHO', KB.repeat(30)])).toContain('client-query-buffer-limit');
  });

  test('many clients with large unfinished requests are dropped', async () => {
    const server = await smallServerForTest();
    const clients = await Promise.all(numbers(40).map(server.connect));
    const unfinished = encodeRequest(numbers(3000).map(() => KB)).slice(0, -1);
    for (const client of clients) client.write(unfinished);
    await Promise.race(clients.map((client) => client.closed));
    await Promise.all(clients.map((client) => new Promise((resolve) => client.socket.write('', resolve))));
    await expectAlive(server);
    expect(server.log()).toContain('its requests do not fit in memory');
  });

  test('a subscriber that does not read is dropped', async () => {
    const server = await smallServerForTest();
    const [subscriber, publisher] = await Promise.all([server.connect(), server.connect()]);
    await subscriber.call('SUBSCRIBE', 'news');
    subscriber.socket.pause();
    while ((await publisher.call('PUBLISH', 'news', KB.repeat(512))) === 1);
    await expect.poll(server.log).toContain('client-output-buffer-limit');
  });

  test('watches, subscriptions and loaded scripts stop at the end of memory', async () => {
    const growers = [
      (round) => ['WATCH', ...numbers(2000, round * 2000)],
      (round) => ['SCRIPT', 'LOAD', `return '${round}${KB.repeat(200)}'`],
      (round) => ['SUBSCRIBE', `${round}${KB.repeat(10)}`],
    ];
    for (const argsOf of growers) {
      const server = await smallServerForTest();
      expect(await firstRefusal(await server.connect(), argsOf)).toMatch(/^OOM/);
      await expectAlive(server);
    }
  });

  test('large EVAL scripts push each other out of the cache', async () => {
    const client = await (await smallServerForTest()).connect();
    for (const round of numbers(150))
      expect(await client.call('EVAL', `return ${round} --${KB.repeat(600)}`, 0)).toBe(round);
  });

  test('an EXEC whose reads fill the heap is rolled back', async () => {
    const client = await (await smallServerForTest()).connect();
    await client.call('SETRANGE', 'bits', 100_000, 'x');
    const requests = [['MULTI'], ['SET', 'first', 1], ...numbers(2000).map(() => ['GET', 'bits']), ['SET', 'last', 1]];
    await Promise.all(requests.map((request) => client.call(...request)));
    expect((await client.call('EXEC')).message).toMatch(ROLLED_BACK);
    expect(await client.call('EXISTS', 'first', 'last')).toBe(0);
  });

  test('long elements are counted by their bytes, also among many short ones', async () => {
    const client = await (await smallServerForTest()).connect();
    const fill = `for i = 1, 100000 do redis.call('RPUSH', 'list', i) end
      for i = 1, 200 do
        local long = i .. ARGV[1]
        redis.call('RPUSH', 'list', long) redis.call('SADD', 'set', long) redis.call('XADD', 'stream', '*', 'f', long)
      end`;
    await client.call('EVAL', fill, 0, KB.repeat(400));
    const reads =
      'LRANGE list -200 -1;RPOP list 200;SINTER set;SRANDMEMBER set 200;SSCAN set 0 COUNT 200;XRANGE stream - +';
    for (const read of reads.split(';')) expect((await client.call(...read.split(' '))).message, read).toMatch(NO_ROOM);
    expect(await client.call('SINTERSTORE', 'copy', 'set')).toBe(200);
  });

  test('a delivery from a stream that does not fit delivers nothing', async () => {
    const client = await (await smallServerForTest()).connect();
    await client.call('XADD', 'small', '1-1', 'f', 1);
    await client.call('EVAL', "for i = 1, 200 do redis.call('XADD', 'large', i, 'f', ARGV[1]) end", 0, KB.repeat(400));
    for (const key of ['small', 'large']) await client.call('XGROUP', 'CREATE', key, 'g', 0);
    const deliveries = [
      ['XREADGROUP', 'GROUP', 'g', 'me', 'STREAMS', 'small', 'large', '>', '>'],
      ['XCLAIM', 'large', 'g', 'me', 0, ...numbers(200, 1), 'FORCE'],
    ];
    for (const delivery of deliveries) expect((await client.call(...delivery)).message).toMatch(NO_ROOM);
    for (const key of ['small', 'large']) expect(await client.call('XINFO', 'CONSUMERS', key, 'g')).toEqual([]);
  });

  test('results far larger than the data are refused', async () => {
    const client = await (await smallServerForTest()).connect();
    await client.call('SADD', 'set', 'a');
    await client.call('SETRANGE', 'bits', 100_000, 'x');
    expect((await client.call('SRANDMEMBER', 'set', -4e6)).message).toMatch(NO_ROOM);
    expect((await client.call('MGET', ...numbers(2000).fill('bits'))).message).toMatch(NO_ROOM);
    await client.call('HSET', 'hash', 'field', KB.repeat(100));
    expect((await client.call('HMGET', 'hash', ...numbers(2000).fill('field'))).message).toMatch(NO_ROOM);
    const doubling = 'local t = {} for i = 1, 40 do t = { t, t } end return t';
    expect((await client.call('EVAL', doubling, 0)).message).toMatch(ROLLED_BACK);
  });
});

test('a WATCH past the limit is refused, and the next EXEC runs nothing', { timeout: 60_000 }, async () => {
  const client = await (await smallServerForTest([], '--max-old-space-size=1024')).connect();
  const refusal = await firstRefusal(client, (round) => ['WATCH', ...numbers(50_000, round * 50_000)]);
  expect(refusal).toBe('ERR a connection cannot watch more than 1000000 keys');
  await client.call('MULTI');
  await client.call('SET', 'unguarded', 1);
  expect((await client.call('EXEC')).message).toMatch(/^EXECABORT/);
  expect(await client.call('EXISTS', 'unguarded')).toBe(0);
});
