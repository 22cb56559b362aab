import { countedKeys, integer, keyOf, keysOf, numbered, scanOptions, word, words } from './values.js';

const ODD_SCORES = ['inf', '-inf', '+inf', '0.1', '-2.5', '1e17', '4e18', '1e300', '0x10', '3.0000000000000004', '.5'];

const key = (r) => keyOf(r, 'zset');
const score = (r) => (r.chance(0.75) ? r.int(-2, 5) : r.pick(ODD_SCORES));
const scoreBound = (r) => (r.chance(0.3) ? '(' : '') + (r.chance(0.95) ? score(r) : r.pick(['', ' 2', '1e999']));
const lexBound = (r) => (r.chance(0.25) ? r.pick(['-', '+']) : r.pick(['(', '[']) + word(r));
const count = (r) => (r.chance(0.9) ? r.int(0, 4) : integer(r));
const limit = (r) => ['LIMIT', r.int(-1, 3), r.int(-1, 4)];
const multiPop = (r) => [countedKeys(r, 'zset'), r.pick(['MIN', 'MAX']), r.maybe('COUNT', count(r))];

const byRank = (r) => [key(r), integer(r), integer(r)];
const byScore = (r) => [key(r), scoreBound(r), scoreBound(r)];
// Redis leaves the answer open where scores differ, so these have a key of their own.
const byLex = (r) => [r.chance(0.9) ? 'lex:0' : 'lex:1', lexBound(r), lexBound(r)];

function range(r) {
  const [bounds, kind] = r.pick([
    [byRank, []],
    [byScore, 'BYSCORE'],
    [byLex, 'BYLEX'],
  ]);
  return [bounds(r), kind, r.options(2, 'REV', 'WITHSCORES', limit(r))];
}

const sources = (r) => r.some(1, 3, () => keyOf(r, r.chance(0.75) ? 'zset' : 'set'));

function weighted(r) {
  const keys = sources(r);
  const weights = ['WEIGHTS', keys.map(() => score(r))];
  return [keys.length, keys, r.options(2, weights, ['AGGREGATE', r.pick(['SUM', 'MIN', 'MAX', 'COUNT'])])];
}

function unweighted(r) {
  const keys = sources(r);
  return [keys.length, keys];
}

export const generators = {
  zadd: (r) => [key(r), r.options(2, 'NX', 'XX', 'GT', 'LT', 'CH', 'INCR'), r.some(1, 3, () => [score(r), word(r)])],
  zincrby: (r) => [key(r), score(r), word(r)],
  zrem: (r) => [key(r), words(r)],
  zcard: (r) => [key(r)],
  zscore: (r) => [key(r), word(r)],
  zmscore: (r) => [key(r), words(r)],
  zrank: (r) => [key(r), word(r), r.maybe('WITHSCORE')],
  zrevrank: (r) => [key(r), word(r), r.maybe('WITHSCORE')],
  zrandmember: (r) => [key(r), r.maybe(r.int(-4, 4), r.maybe('WITHSCORES'))],
  zscan: (r) => [key(r), 0, scanOptions(r), r.chance(0.3) ? r.pick(['NOSCORES', 'NOVALUES']) : []],

  zcount: byScore,
  zlexcount: byLex,
  zrange: range,
  zrangestore: (r) => [key(r), range(r)],
  zrevrange: (r) => [byRank(r), r.maybe('WITHSCORES')],
  zrangebyscore: (r) => [byScore(r), r.options(2, 'WITHSCORES', limit(r))],
  zrevrangebyscore: (r) => [byScore(r), r.options(2, 'WITHSCORES', limit(r))],
  zrangebylex: (r) => [byLex(r), r.maybe(limit(r))],
  zrevrangebylex: (r) => [byLex(r), r.maybe(limit(r))],
  zremrangebyrank: byRank,
  zremrangebyscore: byScore,
  zremrangebylex: byLex,

  zpopmin: (r) => [key(r), r.maybe(count(r))],
  zpopmax: (r) => [key(r), r.maybe(count(r))],
  bzpopmin: (r) => [keysOf(r, 'zset'), 0.001],
  bzpopmax: (r) => [keysOf(r, 'zset'), 0.001],
  zmpop: multiPop,
  bzmpop: (r) => [0.001, multiPop(r)],

  zunion: (r) => [weighted(r), r.maybe('WITHSCORES')],
  zinter: (r) => [weighted(r), r.maybe('WITHSCORES')],
  zdiff: (r) => [unweighted(r), r.maybe('WITHSCORES')],
  zunionstore: (r) => [key(r), weighted(r)],
  zinterstore: (r) => [key(r), weighted(r)],
  zdiffstore: (r) => [key(r), unweighted(r)],
  zintercard: (r) => [unweighted(r), r.maybe('LIMIT', count(r))],
};

export const views = { zrandmember: 'shape', zscan: 'scores' };

export const seeds = (size) => [
  ['ZADD', 'zset:0', 1, 'a', 2, 'b', 2, 'c', 3.5, 1, '-inf', 2, 0, ''],
  ['ZADD', 'zset:1', 4, 'a', 0.1, 3, numbered(size, (at) => [((at * 7) % 11) - 3, `member${at}`])],
  ['ZADD', 'zset:2', 'inf', 'a'],
  ['ZADD', 'lex:0', 0, '', 0, 'a', 0, 'ab', 0, 'c', 0, 'B', numbered(size, (at) => [0, at])],
];
