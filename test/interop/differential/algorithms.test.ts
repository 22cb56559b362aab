// The commands with an algorithm of their own, on inputs that the small pools of the generators do not reach.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Random } from '../../support/generators/index.js';
import { numbered } from '../../support/generators/values.js';
import { startReference } from '../../support/processes.js';
import { RawClient } from '../../support/raw-client.js';
import { openServer } from '../../support/server.js';
import { HAS_WIDE_LONG_DOUBLES, ROUNDS } from './settings.js';

let servers = [];
beforeAll(async () => {
  servers = await Promise.all([openServer(), startReference()]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function expectSameReplies(requests) {
  const [actual, expected] = await Promise.all(
    servers.map(async ({ port }) => {
      const client = await RawClient.connect(port);
      await client.send('FLUSHALL');
      return Promise.all(requests.map((request) => client.send(...request))).finally(() => client.close());
    }),
  );
  const first = actual.findIndex((reply, at) => reply !== expected[at]);
  expect(actual[first], JSON.stringify(requests.slice(Math.max(0, first - 1), first + 1)).slice(0, 500)).toBe(
    expected[first],
  );
}

const repeated = (count, make) => numbered(count * ROUNDS, make).flat();
const textOf = (random, alphabet, min, max) => random.some(min, max, () => random.pick(alphabet)).join('');

test('INCRBYFLOAT rounds and prints as Redis does', async () => {
  const random = new Random(1);
  const digits = (most) => textOf(random, '0123456789', 1, most);
  const exact = () => `${random.int(-9999, 9999) / 64}`;
  const any = () => {
    const most = random.pick([3, 7, 20, 45]);
    return `${random.pick(['', '-'])}${digits(most)}.${digits(most)}${random.pick(['', '', `e${random.int(-40, 40)}`])}`;
  };
  const float = HAS_WIDE_LONG_DOUBLES ? any : exact;
  await expectSameReplies(
    repeated(1500, () => [
      ['SET', 'key', float()],
      ['INCRBYFLOAT', 'key', float()],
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
  await expectSameReplies(repeated(45, batch));
});

test('glob patterns match the same names', async () => {
  const random = new Random(3);
  const alphabet = 'ab-^]\\';
  const attempt = () => [
    ['FLUSHDB'],
    ['SET', textOf(random, alphabet, 0, 3), 1],
    ...numbered(30, () => ['KEYS', textOf(random, `${alphabet}**?[[`, 0, 6)]),
  ];
  await expectSameReplies(repeated(200, attempt));
});

test('LCS picks the same subsequence', async () => {
  const random = new Random(4);
  const text = () => textOf(random, 'abc', 0, 60);
  await expectSameReplies(
    repeated(200, () => [
      ['MSET', 'a', text(), 'b', text()],
      ['LCS', 'a', 'b'],
      ['LCS', 'a', 'b', 'IDX'],
    ]),
  );
});
