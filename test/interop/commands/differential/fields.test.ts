// Every hash command, on fields with no time, with a time to come, and with one that has passed while they are held.
// The servers log these in different words, so Atomis's log is judged by what it rebuilds on the real server.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { commandsOf } from '../../../helpers/compat.js';
import { generators } from '../../../helpers/generators/fields.js';
import { generatedCommands } from '../../../helpers/generators/index.js';
import { startReference } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';
import { openServer } from '../../../helpers/server.js';
import { keyspaceOf } from './observers.js';
import { expectSame, observe, outcomeOf } from './outcome.js';
import { CONTEXTS, isComparable, scenario } from './scenario.js';
import { FIRST_SEED, ROUNDS } from './settings.js';

const COMPATS = (process.env.DIFFERENTIAL_COMPAT ?? 'redis-7.4,redis-8.8,valkey-9').split(',');
const NEIGHBOURS = /^(h|set$|get$|rename$|sort$)/;
const FIELDS = ['a', 'b', 'c', '1'];
const FAR_MS = 4_102_444_800_000;

const timeSteps = (isPassed) =>
  [
    ['HPEXPIREAT', 'hash:0', FAR_MS, 'FIELDS', 2, '1', 'b'],
    ['HPEXPIREAT', 'hash:1', FAR_MS + 1000, 'FIELDS', 2, 'field3', 'a'],
    ...(isPassed ? FIELDS.slice(0, 3).map((field, at) => ['HPEXPIRE', `hash:${at}`, 1, 'FIELDS', 1, field]) : []),
    ...(isPassed
      ? [
          ['HPEXPIRE', 'hash:1', 1, 'FIELDS', 1, 'field5'],
          ['DEBUG', 'SLEEP', 0.005],
        ]
      : []),
  ].map((args) => ({ step: ['a', ...args] }));

const LAST_STEPS = [0, 1, 2, 3].map((at) => ({ step: ['a', 'HLEN', `hash:${at}`] }));

describe.each(COMPATS)('under %s', (compat) => {
  const known = generatedCommands.filter((name) => commandsOf(compat).named(name));
  const names = known.filter((name) => (name in generators || NEIGHBOURS.test(name)) && isComparable(compat, name));
  const effects = [];
  let redis;
  let atomis;

  beforeAll(async () => {
    // SORT ALPHA follows the locale.
    vi.stubEnv('LC_ALL', 'C');
    const [peer, server] = await Promise.all([
      startReference(['--enable-debug-command', 'yes'], { compat }),
      openServer({ compat }),
    ]);
    [redis, atomis] = await Promise.all([observe(peer), observe(server)]);
    server.engine.unit.effectsCommitted.listen((committed) => effects.push(...committed));
    for (const { control } of [redis, atomis]) await control.call('DEBUG', 'SET-ACTIVE-EXPIRE', 0);
  });
  afterAll(() => Promise.all([redis?.stop(), atomis?.stop()]));

  async function rebuild() {
    const client = await RawClient.connect(redis.port);
    const replies = await Promise.all(
      effects.filter(({ args }) => args[0] !== 'PUBLISH').map(({ args }) => client.send(...args)),
    );
    expect(replies.filter((reply) => reply.startsWith('-'))).toEqual([]);
    client.close();
    await redis.takeEvents();
    return keyspaceOf(redis.control);
  }

  test.for(Object.keys(CONTEXTS))(
    'commands %s answer, write and notify alike, and the log repeats them',
    async (context) => {
      // How Lua's 2^63 becomes an integer depends on the processor too.
      const chosen = names.filter(
        (name) => context !== 'from Lua' || name !== 'hincrby' || isComparable(compat, 'incrbyfloat'),
      );
      for (let round = 0; round < 2 * ROUNDS; round++) {
        const seed = FIRST_SEED * 1_000_000 + 4 * round + Object.keys(CONTEXTS).indexOf(context);
        const isPassed = round % 2 === 1;
        const protocol = 2 + ((seed + (round >> 1)) % 2);
        const steps = [...scenario(seed, context, chosen, chosen, timeSteps(isPassed), compat), ...LAST_STEPS];
        if (!isPassed) steps.push({ step: ['a', 'DEBUG', 'DIGEST-VALUE', 'hash:0', 'hash:1', 'hash:2', 'hash:3'] });
        effects.length = 0;
        const [actual, expected] = await Promise.all(
          [atomis, redis].map((server) => outcomeOf(server, steps, protocol)),
        );
        for (const part of Object.keys(expected)) expectSame(actual[part], expected[part], `${part} of seed ${seed}`);
        // A client's times that have passed delete at once, where a log's do not.
        if (!isPassed) expectSame(await rebuild(), actual.keyspace, `the log of seed ${seed}`);
      }
    },
  );
});
