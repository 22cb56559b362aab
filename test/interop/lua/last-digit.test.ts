// The C library is itself off by a bit now and then, in ways that depend on its version and on the processor. So these
// allow a few results in a thousand to differ.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Random } from '../../helpers/generators/index.js';
import { numbered } from '../../helpers/generators/values.js';
import { startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { openServer } from '../../helpers/server.js';

const COUNT = 5000;

let servers = [];
beforeAll(async () => {
  servers = await Promise.all([openServer({ compat: 'redis-7.0' }), startReference()]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function expectNearlyAllSame(requests, mostShare) {
  const [actual, expected] = await Promise.all(
    servers.map(async ({ port }) => {
      const client = await RawClient.connect(port);
      const replies = await Promise.all(requests.map((request) => client.call(...request)));
      client.close();
      return replies.at(-1).map(Number);
    }),
  );
  expect([actual.length, expected.length]).toEqual([COUNT, COUNT]);
  const misses = actual.map((value, at) => Math.abs(value / expected[at] - 1)).filter((miss) => miss !== 0);
  expect(misses.length / COUNT).toBeLessThan(mostShare);
  expect(Math.max(0, ...misses)).toBeLessThan(1e-15);
}

test.each([
  ...['exp', 'sin', 'cos', 'tan', 'atan', 'sinh', 'cosh', 'tanh'].map(
    (name) => `math.${name}((x - 0.5) * 2 ^ math.random(-20, 10))`,
  ),
  ...['log', 'log10'].flatMap((name) => [
    `math.${name}(x * 2 ^ math.random(-8, 40))`,
    `math.${name}(1 + x / 2 ^ math.random(20))`,
  ]),
  ...['asin', 'acos'].map((name) => `math.${name}(2 * x - 1)`),
  'math.atan2(x - 0.5, math.random() - 0.5)',
  'math.sin(x * 1e9)',
  '(x * 100) ^ (math.random() * 40 - 20)',
  '0.5 ^ (x * 30)',
])('%s has the last digit that it has in Redis', async (expression) => {
  const script = `math.randomseed(1) local all = {}
    for at = 1, ${COUNT} do local x = math.random() all[at] = ('%.17g'):format(${expression}) end return all`;
  await expectNearlyAllSame([['EVAL', script, 0]], 0.005);
});

test('a stored distance has the last digit that it has in Redis', async () => {
  const random = new Random(1);
  const places = numbered(COUNT, (at) => [random.fraction() * 90, random.fraction() * 70, at]);
  await expectNearlyAllSame(
    [
      ['GEOADD', 'places', ...places.flat()],
      ['GEOSEARCHSTORE', 'near', 'places', 'FROMLONLAT', 13.4, 52.5, 'BYRADIUS', 15_000, 'km', 'STOREDIST'],
      ['ZMSCORE', 'near', ...numbered(COUNT, (at) => at)],
    ],
    0.01,
  );
});
