import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { explore } from '../../src/testing/index.js';
import { seededRandom } from '../../src/testing/search/sampling.js';
import { Footprint } from '../../src/testing/search/step.js';
import { SystematicSearch } from '../../src/testing/search/systematic.js';
import { IOREDIS } from './support.js';

const SCALE = Number(process.env.ATOMIS_EXPLORE_SCALE ?? 1);
/** In these, a sleeping step would use more variables than it does when it runs later. */
const HARD_MODELS = [261, 302, 370, 485];
const seedsUpTo = (count) => Array.from({ length: count * SCALE }, (_, seed) => seed);

function chooserFrom(seed) {
  const random = seededRandom(seed * 7919);
  const below = (count) => Math.floor(random() * count);
  return {
    below,
    one: (items) => items[below(items.length)],
    some: (count, make) => Array.from({ length: count }, make),
  };
}

/** Each actor has one or two lanes of steps over three variables. Which variable a step uses can depend on a read. */
function modelFrom(seed) {
  const { below, some } = chooserFrom(seed);
  const step = () => ({ kind: below(4), first: below(3), second: below(3) });
  const actorCount = 2 + below(3);
  let stepsLeft = 7 - actorCount;
  const extra = () => Number(below(2) === 0 && stepsLeft-- > 0);
  return some(actorCount, () => some(1 + extra(), () => some(1 + extra(), step)));
}

function modelOutcomes(model, search) {
  const outcomes = new Set();
  let runs = 0;
  do {
    const memory = [0, 0, 0];
    const seen = model.map(() => []);
    const left = model.map((lanes) => lanes.map((steps) => [...steps]));
    const choices = () =>
      left.flatMap((lanes, actor) =>
        lanes.flatMap((steps, lane) => (steps.length > 0 ? [{ id: `${actor}.${lane}`, label: '', actor, lane }] : [])),
      );
    while (choices().length > 0) {
      const { actor, lane } = search.pick(choices());
      const { kind, first, second } = left[actor][lane].shift();
      const footprint = new Footprint();
      const read = (at) => footprint.reads.add(String(at)) && memory[at];
      const write = (at) => {
        footprint.writes.add(String(at));
        memory[at] = 1 + actor + seen[actor].length;
      };
      if (kind === 0) seen[actor].push(read(first));
      else if (kind === 1) write(first);
      else if (kind === 2) seen[actor].push(read((read(first) + second) % 3));
      else if (read(first) === 0) write(second);
      search.record(footprint);
    }
    runs++;
    outcomes.add(JSON.stringify([memory, seen]));
  } while (search.advance());
  return { outcomes: [...outcomes].sort(), runs };
}

test(
  'the reduced search reaches the outcomes of brute force on random models',
  () => {
    const runs = { reduced: 0, brute: 0 };
    for (const seed of [...seedsUpTo(20), ...HARD_MODELS]) {
      const reduced = modelOutcomes(modelFrom(seed), new SystematicSearch());
      const brute = modelOutcomes(modelFrom(seed), new SystematicSearch(false));
      expect(reduced.outcomes, `seed ${seed}`).toEqual(brute.outcomes);
      runs.reduced += reduced.runs;
      runs.brute += brute.runs;
    }
    expect(runs.reduced).toBeLessThan(runs.brute / 3);
  },
  30_000 * SCALE,
);

const FOLLOW = "return redis.call('INCR', redis.call('EXISTS', 'x') == 1 and 'y' or 'z')";
const FOLLOW_SHA = createHash('sha1').update(FOLLOW).digest('hex');
const PIECES = [
  ['GET $', 'SET $ #', 'INCR $', 'DEL $', 'SETNX $ #', 'MGET x y', 'RENAME x y', 'DBSIZE', 'FLUSHDB', 'COPY x z'],
  ['WATCH $;MULTI;EXEC', 'WATCH $;MULTI;SET y #;EXEC', 'SET $ #', 'DEL $', 'INCR $', 'MULTI;INCR x;EXEC'],
  ['script', 'cached', 'SCRIPT FLUSH', 'SET $ #', 'GET $', 'DEL x'],
  ['BLPOP p q 1', 'BLPOP q 2', 'RPUSH p #', 'RPUSH q #', 'LPOP p', 'BLMOVE p q LEFT LEFT 1', 'LLEN q'],
  ['SET $ # PX 50', 'sleep;GET $', 'sleep;SET $ #', 'PTTL $', 'PERSIST $', 'BLPOP p 0.03', 'RPUSH p #'],
  ['XREADGROUP GROUP g c# STREAMS s >', 'XACK s g 1-1', 'XPENDING s g', 'XADD s * f #', 'SPOP m', 'SPOP n'],
  ['SUBSCRIBE c', 'PUBLISH c #', 'PUBSUB NUMSUB c', 'other INCR $', 'other GET $', 'SET $ #'],
];

function programFrom(seed) {
  const { below, one, some } = chooserFrom(seed);
  const pieces = PIECES[seed % PIECES.length];
  const piece = () =>
    one(pieces)
      .replace('$', one(['x', 'y']))
      .replace('#', String(below(9)))
      .split(';');
  for (;;) {
    const program = some(2 + below(2), () => some(1 + below(2), piece).flat());
    if (program.flat().length <= (program.length === 2 ? 7 : 5)) return program;
  }
}

const actorOf = (lines) => async (redis) => {
  const replies = [];
  const unawaited = [];
  const others = [];
  const send = (client, words) =>
    client.call(...words).then(
      (reply) => replies.push(reply),
      ({ message }) => replies.push(message),
    );
  for (const words of lines.map((line) => line.split(' '))) {
    if (words[0] === 'sleep') await new Promise((resolve) => setTimeout(resolve, 60));
    else if (words[0] === 'script') await send(redis, ['EVAL', FOLLOW, 0]);
    else if (words[0] === 'cached') await send(redis, ['EVALSHA', FOLLOW_SHA, 0]);
    else if (words[0] === 'other' || words[0] === 'SUBSCRIBE') {
      others.push(redis.duplicate().on('message', (_channel, text) => replies.push(text)));
      unawaited.push(send(others.at(-1), words.slice(words[0] === 'other' ? 1 : 0)));
    } else await send(redis, words);
  }
  await Promise.all(unawaited);
  for (const other of others) other.disconnect();
  return replies;
};

async function programOutcomes(program, options) {
  const outcomes = new Set();
  const result = await explore({
    ...options,
    connect: IOREDIS.connect,
    setup: (redis) =>
      redis
        .pipeline()
        .xadd('s', '1-1', 'f', 0)
        .xgroup('CREATE', 's', 'g', 0)
        .sadd('m', 1, 2, 3)
        .sadd('n', 4, 5, 6)
        .exec(),
    actors: Object.fromEntries(program.map((lines, index) => [index, actorOf(lines)])),
    async check(redis, returned) {
      const data = await redis.pipeline().mget('x', 'y', 'z').lrange('p', 0, -1).lrange('q', 0, -1).exec();
      // Stream ids hold the time at which the search began.
      outcomes.add(JSON.stringify([returned, data]).replace(/\d{13}/g, 'now'));
    },
    maxSchedules: Infinity,
    maxTimeMs: Infinity,
    onProgress() {},
  });
  expect(result.failure).toBeUndefined();
  return [...outcomes].sort();
}

test.each(seedsUpTo(14))(
  'the reduced search reaches the outcomes of brute force on random program %i',
  async (seed) => {
    const program = programFrom(seed);
    const brute = await programOutcomes(program, { reduce: false });
    expect(await programOutcomes(program, {}), JSON.stringify(program)).toEqual(brute);
  },
);

test.each([[[['INCR x', 'GET y'], ['SET y 1 PX 50']]], [[['script'], ['cached'], ['SET x 1']]]])(
  'it does so with faults on %j',
  async (program) => {
    const brute = await programOutcomes(program, { faults: true, reduce: false });
    expect(await programOutcomes(program, { faults: true })).toEqual(brute);
  },
);

test('actors on keys of their own need one schedule', async () => {
  const actors = Object.fromEntries(
    ['x', 'y', 'z'].map((key) => [key, actorOf([`INCR ${key}`, 'GET shared', `DEL ${key}`])]),
  );
  expect(await explore({ connect: IOREDIS.connect, actors })).toEqual({
    ok: true,
    exhaustive: true,
    limits: [],
    schedules: 1,
  });
});

test('draws are ordered in a script that setup loaded', async () => {
  const source = 'return math.random(1000)';
  const draw = (redis) => redis.evalsha(createHash('sha1').update(source).digest('hex'), 0);
  const draws = new Set();
  await explore({
    connect: IOREDIS.connect,
    setup: (redis) => redis.script('LOAD', source),
    actors: { A: draw, B: draw },
    check: (_redis, { A }) => void draws.add(A),
  });
  expect(draws.size).toBe(2);
});
