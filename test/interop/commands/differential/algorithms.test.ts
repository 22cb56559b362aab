// The commands with an algorithm of their own, on inputs that the small pools of the generators do not reach.
import { afterAll, beforeAll, test } from 'vitest';
import { Random } from '../../../helpers/generators/index.js';
import { numbered } from '../../../helpers/generators/values.js';
import { startReference } from '../../../helpers/processes.js';
import { openServer } from '../../../helpers/server.js';
import { expectSameReplies } from './outcome.js';
import { ROUNDS } from './settings.js';

let servers = [];
beforeAll(async () => {
  servers = await Promise.all([openServer({ compat: 'redis-7.0' }), startReference()]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

const repeated = (count, make) => numbered(count * ROUNDS, make).flat();
const textOf = (random, alphabet, min, max) => random.some(min, max, () => random.pick(alphabet)).join('');

const LONG_DOUBLE_EDGES =
  `0 inf nan 1e4932 1.18973149535723176502e4932 1.18973149535723176509e4932 1e4933 4e-4951 1.9e-4951
  1.8e-4951 1e-4960 0x1p-16445 0x1p-16446 0x1.8p-16446 0x1.fffffffffffffffep16383 0x1.ffffffffffffffffp16383 5e-18
  18446744073709551615 18446744073709551617 18446744073709551619 9223372036854775.807 9223372036854775.808 1e16 1e400
  0.001 0.0009 0.00099999999999999999999 0.002`.split(/\s+/);

test('INCRBYFLOAT rounds and prints as Redis does', async () => {
  const random = new Random(1);
  const digits = (most) => textOf(random, '0123456789', 1, most);
  const exact = () => `${random.int(-9999, 9999) / 64}`;
  const any = () => {
    const most = random.pick([3, 7, 20, 45]);
    return `${random.pick(['', '-'])}${digits(most)}.${digits(most)}${random.pick(['', '', `e${random.int(-40, 40)}`])}`;
  };
  const money = () => `${random.pick(['', '-'])}${random.int(0, random.pick([1, 40, 70, 5000]))}.${digits(3)}`;
  const edge = () => `${random.pick(['', '-'])}${random.pick(LONG_DOUBLE_EDGES)}`;
  const float = () => random.pick([exact, any, any, money, money, money, edge])();
  await expectSameReplies(
    servers,
    repeated(4000, () => [
      ['SET', 'key', float()],
      ['INCRBYFLOAT', 'key', float()],
    ]),
  );
});

test('a timeout is in range where it is in Redis', async () => {
  const timeouts = LONG_DOUBLE_EDGES.flatMap((edge) => [edge, `-${edge}`]);
  await expectSameReplies(
    servers,
    timeouts.flatMap((timeout) => [
      ['RPUSH', 'list', 'item'],
      ['BLPOP', 'list', timeout],
    ]),
  );
});

test('any score is the same place', async () => {
  const random = new Random(5);
  const score = () =>
    `${random.pick(['', '-'])}${random.chance(0.1) ? random.pick(['inf', 2 ** 63, 2 ** 64]) : random.fraction() * 2 ** random.int(0, 66)}`;
  await expectSameReplies(
    servers,
    repeated(300, () => [
      ['ZADD', 'places', score(), 'a', score(), 'b'],
      ['GEOPOS', 'places', 'a'],
      ['GEOHASH', 'places', 'a'],
      ['GEODIST', 'places', 'a', 'b'],
    ]),
  );
});

test('weighted scores are rounded at each step', async () => {
  const random = new Random(6);
  const number = () => random.int(-9999, 9999) / 100;
  await expectSameReplies(
    servers,
    repeated(200, () => [
      ['ZADD', 'a', number(), 'member'],
      ['ZADD', 'b', number(), 'member'],
      [random.pick(['ZUNION', 'ZINTER']), 2, 'a', 'b', 'WEIGHTS', number(), number(), 'WITHSCORES'],
    ]),
  );
});

test('a HyperLogLog has the same bytes and count at every size', async () => {
  const random = new Random(2);
  const element = () => String.fromCharCode(...random.some(0, 26, () => random.int(0, 255)));
  const batch = (at) => [
    ['PFADD', 'key', ...numbered(20 + (at % 60) ** 2, element)],
    ['PFCOUNT', 'key'],
    ['GET', 'key'],
  ];
  await expectSameReplies(servers, repeated(45, batch));
});

test('glob patterns match the same names', async () => {
  const random = new Random(3);
  const alphabet = 'ab--^]\\\x80\xe9';
  const attempt = () => [
    ['FLUSHDB'],
    ['SET', textOf(random, alphabet, 0, 3), 1],
    ...numbered(30, () => ['KEYS', textOf(random, `${alphabet}**?[[`, 0, 6)]),
  ];
  await expectSameReplies(servers, repeated(200, attempt));
});

test('LCS picks the same subsequence', async () => {
  const random = new Random(4);
  const text = () => textOf(random, 'abc', 0, 60);
  await expectSameReplies(
    servers,
    repeated(200, () => [
      ['MSET', 'a', text(), 'b', text()],
      ['LCS', 'a', 'b'],
      ['LCS', 'a', 'b', 'IDX'],
    ]),
  );
});

test('bit operations and DUMP agree on long values of uneven lengths', async () => {
  const random = new Random(1);
  const lengths = [0, 3, 13, 50, 1001, 70_001, 300_002];
  const keys = lengths.map((length) => `bits:${length}`);
  await expectSameReplies(servers, [
    ...lengths.map((length, at) => ['SET', keys[at], textOf(random, 'az09 ~\0\x7f', length, length)]),
    ...repeated(60, () => {
      const operator = random.pick(['AND', 'OR', 'XOR', 'NOT']);
      return [
        ['BITOP', operator, 'result', ...random.some(1, operator === 'NOT' ? 1 : 3, () => random.pick(keys))],
        ['BITCOUNT', 'result'],
        ['BITCOUNT', 'result', random.int(0, 99), -random.int(1, 99), 'BIT'],
        ['EVAL', "return redis.sha1hex(redis.call('GET', KEYS[1]) or '')", 1, 'result'],
      ];
    }),
    [
      'EVAL',
      "redis.call('RESTORE', 'copy', 0, redis.call('DUMP', KEYS[1])) return redis.sha1hex(redis.call('GET', 'copy'))",
      1,
      keys.at(-1),
    ],
  ]);
});
