// What later servers changed in small values: the text of doubles, the order of sets, and encodings.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { Random, requestFor, seedRequests } from '../../../helpers/generators/index.js';
import { numbered } from '../../../helpers/generators/values.js';
import { startReference } from '../../../helpers/processes.js';
import { openServer } from '../../../helpers/server.js';
import { expectSameReplies } from './outcome.js';
import { COMPATS, FIRST_SEED, ROUNDS } from './settings.js';

describe.each(COMPATS.filter((compat) => compat !== 'redis-7.0'))('under %s', (compat) => {
  let servers = [];
  beforeAll(async () => {
    servers = await Promise.all([openServer({ compat }), startReference([], { compat })]);
  });
  afterAll(() => Promise.all(servers.map((server) => server.stop())));

  test('scores have the same text', async () => {
    const random = new Random(FIRST_SEED);
    const bits = () => new Float64Array(Uint32Array.of(random.int(0, 2 ** 32), random.int(0, 0x7fefffff)).buffer)[0];
    const makers = [
      bits,
      () => 2 ** random.int(-1022, 1023),
      () => random.int(1, 999) * 5e-324,
      () => (random.fraction() - 0.5) * 10 ** random.int(-9, 25),
      () => `${random.int(-999_999, 999_999)}e${random.int(-12, 22)}`,
      () => `${random.int(0, 10 ** random.int(1, 9))}.${random.int(0, 999_999)}`,
    ];
    const check = (make) => [
      ['ZADD', 'z', ...numbered(200, (at) => [make(), at]).flat()],
      ['ZMSCORE', 'z', ...numbered(200, (at) => at)],
    ];
    await expectSameReplies(servers, numbered(4 * ROUNDS, () => makers.flatMap(check)).flat());
  });

  test('small sets have the same order and encoding', async () => {
    const random = new Random(FIRST_SEED);
    const key = () => random.pick(['a', 'b', 'c']);
    const members = () => random.some(1, 4, () => (random.chance(0.8) ? random.int(-6, 6) : random.pick(['x', 'y'])));
    const steps = [
      () => ['SADD', key(), ...members()],
      () => ['SADD', key(), ...members()],
      () => ['SREM', key(), 'x', ...members()],
      () => ['SMOVE', key(), key(), members()[0]],
      () => [random.pick(['SINTERSTORE', 'SUNIONSTORE', 'SDIFFSTORE']), key(), ...random.some(1, 3, key)],
      () => ['SINTER', key(), key()],
      () => ['COPY', key(), key(), 'REPLACE'],
      () => ['SSCAN', key(), 0],
    ];
    const looks = ['a', 'b', 'c'].flatMap((name) => [
      ['SMEMBERS', name],
      ['OBJECT', 'ENCODING', name],
    ]);
    await expectSameReplies(servers, numbered(250 * ROUNDS, () => [random.pick(steps)(), ...looks]).flat());
  });

  test('sorted sets have the same encoding, and so the same text in a scan', async () => {
    const random = new Random(FIRST_SEED);
    const writers = ['zadd', 'zincrby', 'zrangestore', 'zunionstore', 'zinterstore', 'zdiffstore', 'zremrangebyscore'];
    const check = () => {
      const request = requestFor(random, random.pick(writers));
      return [request, ['OBJECT', 'ENCODING', request[1]], ['ZSCAN', request[1], 0, 'MATCH', 3, 'COUNT', 1000]];
    };
    const round = () => [
      ['FLUSHALL'],
      ...seedRequests().filter(([name]) => /^[SZ]ADD/.test(name)),
      ...numbered(20, check).flat(),
    ];
    await expectSameReplies(servers, numbered(5 * ROUNDS, round).flat());
  });

  test('strings and lists have the same encoding', async () => {
    const random = new Random(FIRST_SEED);
    const check = () => {
      const key = 'k'.repeat(random.int(1, 45));
      const elements = numbered(random.int(1, 20), () => random.pick([random.int(-9999, 99_999), 'x'.repeat(40)]));
      return [
        ['DEL', key],
        ['SET', key, 'x'.repeat(random.int(0, random.pick([45, 120]))), ...random.maybe('EX', 1000)],
        ['OBJECT', 'ENCODING', key],
        ['RPUSH', 'list', ...elements],
        ['OBJECT', 'ENCODING', 'list'],
      ];
    };
    await expectSameReplies(servers, numbered(100 * ROUNDS, check).flat());
  });
});
