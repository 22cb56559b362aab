import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { BoundedSearch } from '../../src/testing/search/bounded.js';
import { seededRandom } from '../../src/testing/search/sampling.js';
import { StateSearch } from '../../src/testing/search/state-search.js';
import { Footprint } from '../../src/testing/search/step.js';
import { SystematicSearch } from '../../src/testing/search/systematic.js';
import { settingsFrom } from '../../src/testing/settings.js';
import { Run } from '../../src/testing/stage/run.js';
import { Stage } from '../../src/testing/stage/stage.js';
import { IOREDIS } from './support.js';
import { luaBuyer, ticketSale, watchBuyer } from './ticketing.js';

const SCALE = Number(process.env.ATOMIS_EXPLORE_SCALE ?? 1);
const seedsUpTo = (count) => Array.from({ length: count * SCALE }, (_, seed) => seed);

/** Adds one to a key under a watch. Only the first kind is unmarked by its failed attempts. */
const LOOPS = {
  forgets: (redis, key) => attempts(redis, key, 99).then(({ value }) => value),
  counts: (redis, key) => attempts(redis, key, 99).then(({ count }) => count),
  'gives up': (redis, key) => attempts(redis, key, 2).then(({ value }) => value),
  'keeps its first read': (redis, key) => attempts(redis, key, 99, true).then(() => 'done'),
};

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function attempts(redis, key, limit, isStale = false, pauseMs = 0) {
  let first: string | undefined;
  for (let count = 1; count <= limit; count++) {
    await redis.watch(key);
    const value = await redis.get(key);
    first ??= value ?? '0';
    if (await redis.multi([['set', key, Number(isStale ? first : value) + 1]]).exec()) return { value, count };
    if (pauseMs > 0) await sleep(pauseMs * count);
  }
  return {};
}

const call = (line) => (redis) => redis.call(...line.split(' ')).catch(({ message }) => message);
const FOLLOW = "return redis.call('INCR',redis.call('EXISTS','x')==1 and 'y' or 'z')";
const PLAIN = [
  ...['GET x', 'INCR x', 'SET x 1', 'SET x 0', 'DEL x', 'INCR y', 'GET z', 'RENAME x y', 'SET y 1 EX 9'].map(call),
  ...['RPUSH p 1', 'RPUSH p 2', 'LPOP p', 'TTL y'].map(call),
  (redis) => redis.eval(FOLLOW, 0),
];

function programFrom(seed, loopCount, plainCount) {
  const random = seededRandom(seed * 7919 + 1);
  const one = (items) => items[Math.floor(random() * items.length)];
  const program = [[], [], []];
  for (let actor = 0; actor < loopCount; actor++) {
    const loop = seed % 2 === 0 ? LOOPS.forgets : one(Object.values(LOOPS));
    program[actor].push((redis) => loop(redis, 'x'));
  }
  for (let count = 0; count < plainCount; count++) {
    one(program)[one(['push', 'unshift'])](one(PLAIN));
  }
  return program;
}

async function outcomesOf(program, search) {
  const outcomes = new Set();
  const actorOf = (pieces) => async (redis) => {
    const results = [];
    for (const piece of pieces) results.push(await piece(redis));
    return results;
  };
  const stage = new Stage(
    settingsFrom({
      connect: IOREDIS.connect,
      setup: (redis) => redis.set('y', 1),
      actors: Object.fromEntries(program.map((pieces, index) => [index, actorOf(pieces)])),
      async check(redis, returned) {
        const data = await redis.pipeline().mget('x', 'y', 'z').lrange('p', 0, -1).ttl('y').exec();
        outcomes.add(JSON.stringify([returned, data]));
      },
    }),
  );
  await stage.open();
  try {
    do expect((await Run.play(stage, search, { kinds: [], count: 0 })).problem).toBeUndefined();
    while (search.advance());
  } finally {
    await stage.close();
  }
  return [...outcomes].sort();
}

async function expectOutcomesOf(reference, program) {
  const search = new StateSearch(program.length, isDeepStrictEqual);
  const outcomes = await outcomesOf(program, search);
  expect(search.hasGivenUp).toBe(false);
  expect(outcomes).toEqual(await outcomesOf(program, reference));
}

test.each(seedsUpTo(8))('it reaches the outcomes of brute force on random program %i', (seed) =>
  expectOutcomesOf(new SystematicSearch(false), seed % 2 === 0 ? programFrom(seed, 0, 6) : programFrom(seed, 1, 2)),
);

test.each(seedsUpTo(6))(
  'it reaches the outcomes of the search of orders on random WATCH loops %i',
  (seed) => expectOutcomesOf(new SystematicSearch(), programFrom(seed, 2, 2)),
  60_000,
);

test.each(Object.keys(LOOPS))(
  'it does so for three of a loop that %s',
  (name) => expectOutcomesOf(new SystematicSearch(), new Array(3).fill([(redis) => LOOPS[name](redis, 'x')])),
  60_000,
);

test(
  'it does so for loops that pause between attempts',
  () =>
    expectOutcomesOf(
      new SystematicSearch(),
      new Array(3).fill([(redis) => attempts(redis, 'x', 99, false, 10).then(({ value }) => value)]),
    ),
  60_000,
);

test.each([
  ['a key expires', call('SET x 1 PX 5')],
  ['the server tells the time', call('TIME')],
  ['an actor reads the date', (redis) => redis.get('x').then(() => Date.now())],
])('it gives up at a sleep if %s', async (_name, piece) => {
  const search = new StateSearch(2, isDeepStrictEqual);
  await outcomesOf([[piece], [() => sleep(10), call('GET x')]], search);
  expect(search.hasGivenUp).toBe(true);
});

test.each(['SPOP m', 'BLPOP p 1', 'DBSIZE', 'OBJECT ENCODING y', 'PUBLISH c 1'])('it gives up at %s', async (line) => {
  const search = new StateSearch(2, isDeepStrictEqual);
  await outcomesOf([[call(line)], [call('INCR x')]], search);
  expect(search.hasGivenUp).toBe(true);
});

test('four Lua buyers who reserve, confirm and refund are finished in a few hundred schedules', async () => {
  const { exhaustive, schedules } = await explore(ticketSale(luaBuyer, 4));
  expect(exhaustive).toBe(true);
  expect(schedules).toBeLessThan(300);
}, 60_000);

test('a refund that does not watch the seats is convicted', async () => {
  expect((await explore(ticketSale(watchBuyer(false), 3))).failure?.kind).toBe('check');
}, 60_000);

test('a search that is cut short says what it covered', async () => {
  const { limits } = await explore({ ...ticketSale(watchBuyer(), 3), maxSchedules: 56, samples: 0 });
  expect(limits).toEqual([
    'The search stopped at maxSchedules (56).',
    expect.stringMatching(/^Every schedule with up to 0 switches and no fault was covered/),
  ]);
}, 60_000);

test.each([0, 1, 2, 3])('the bounded search has just the orders of brute force with up to %i switches', (bound) => {
  const ordersOf = (search) => {
    const orders = [];
    do {
      const left = [2, 3, 2];
      let [order, switches, last] = ['', 0, -1];
      while (left.some(Boolean)) {
        const { actor } = search.pick(
          left.flatMap((count, actor) => (count ? { id: `${actor}`, label: '', actor } : [])),
        );
        if (actor !== last && left[last] > 0) switches++;
        [order, last] = [order + actor, actor];
        left[actor]--;
        search.record(Object.assign(new Footprint(), { isGlobal: true }));
      }
      orders.push({ order, switches });
    } while (search.advance());
    return orders.sort((first, second) => first.order.localeCompare(second.order));
  };
  const brute = ordersOf(new SystematicSearch(false));
  expect(ordersOf(new BoundedSearch(bound))).toEqual(brute.filter(({ switches }) => switches <= bound));
});
