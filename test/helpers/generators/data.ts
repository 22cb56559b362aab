import {
  anyKey,
  comparison,
  countedKeys,
  EDGE_INTEGERS,
  integer,
  keyOf,
  keysOf,
  numbered,
  pattern,
  scanOptions,
  word,
  words,
} from './values.js';

const FLOATS = [
  '0.1',
  '0.2',
  '-0.3',
  '10.5',
  '1e3',
  '-1.5E-3',
  '.5',
  '5.',
  '+3',
  '-0',
  '1e-20',
  '0x1.8p3',
  'inf',
  '1e30',
];
const LONG_FLOATS = ['123456789.123456789', '0.12345678901234567891', '99999999999999.9', '1e4932', '1e-5000'];
/** The year 2100, so that no key expires in the middle of a run. */
const FAR_SECONDS = 4_102_444_800;

export const float = (r) => (r.chance(0.3) ? integer(r) : r.pick(r.chance(0.8) ? FLOATS : LONG_FLOATS));
export const text = (r) => r.pick([word(r), integer(r), r.some(0, 30, () => r.pick([...'abc'])).join('')]);
const side = (r) => r.pick(['LEFT', 'RIGHT']);
const database = (r) => r.pick([0, 0, 1, 1, 2, 16, -1]);
const member = (r) => (r.chance(0.6) ? integer(r, 4) : word(r));
const members = (r) => r.some(1, 4, () => member(r));
const pairs = (r, makeName) => r.some(1, 3, () => [makeName(), text(r)]);
export const someString = (r) => keyOf(r, r.pick(['string', 'string', 'counter', 'bits']));
const count = (r) => (r.chance(0.9) ? r.int(0, 4) : integer(r));

/** Either already past, or at least a day away. */
export const duration = (r, unit) => r.pick([r.int(1, 5) * 86_400 * unit, 86_400 * unit, 0, -5, '9223372036854775807']);
export const instant = (r, unit) =>
  r.pick([(FAR_SECONDS + r.int(0, 3)) * unit, FAR_SECONDS * unit + 499, -1, 0, '9223372036854775000']);
export const expiries = (r) => [
  ['EX', duration(r, 1)],
  ['PX', duration(r, 1000)],
  ['EXAT', instant(r, 1)],
  ['PXAT', instant(r, 1000)],
];
// Between two relative times, GT and LT would depend on the moment of the call.
const expireIn = (unit) => (r) => [anyKey(r), duration(r, unit), r.options(2, 'NX', 'XX')];
const expireAt = (unit) => (r) => [
  anyKey(r),
  r.chance(0.1) ? 1 : instant(r, unit),
  r.options(2, 'NX', 'XX', 'GT', 'LT'),
];

const bitRange = (r) => [integer(r, 40), integer(r, 40), r.pick(['BIT', 'BYTE'])].slice(0, r.int(0, 3));
const bitField = (r) => [
  r.pick(['u1', 'i1', 'u4', 'i5', 'u8', 'i8', 'u31', 'i32', 'u33', 'i53', 'u53', 'i54', 'u63', 'i64']),
  r.pick([r.int(0, 70), `#${r.int(0, 3)}`]),
];
const bitOperation = (r) =>
  r.pick([
    ['GET', bitField(r)],
    ['SET', bitField(r), integer(r, 300)],
    ['INCRBY', bitField(r), integer(r, 300)],
    ['OVERFLOW', r.pick(['WRAP', 'SAT', 'FAIL'])],
  ]);

/** Redis leaves open the order of equal weights under ALPHA, and that of an unsorted set unless it is stored. */
function sort(r, mayStore) {
  const store = ['STORE', keyOf(r, 'list')];
  const get = ['GET', r.pick(['#', 'string:*', 'hash:*->a', 'counter:*', 'hash:*->', 'plain'])];
  const order = r.pick([[], ['ALPHA'], ['BY', r.pick(['counter:*', 'hash:*->1'])], [store, 'BY', 'nosort']]);
  const options = r.options(3, ['LIMIT', r.int(-2, 3), r.int(-2, 5)], get, 'DESC', 'ASC', mayStore ? store : get);
  return [keyOf(r, r.pick(['list', 'set', 'zset'])), order, options];
}

/** The key of a kind, followed by what the other functions make. */
const on =
  (kind, ...makers) =>
  (r) => [kind === 'any' ? anyKey(r) : kind === 'text' ? someString(r) : keyOf(r, kind), makers.map((make) => make(r))];
const each = (names, generate) => Object.fromEntries(names.split(' ').map((name) => [name, generate]));
const another = (kind) => (r) => keyOf(r, kind);
const TIMEOUT = 0.001;

export const generators = {
  ...each('get getdel strlen', on('text')),
  ...each('getset setnx append', on('text', text)),
  ...each('getrange substr', on('text', integer, integer)),
  ...each('mset msetnx', (r) => pairs(r, () => someString(r))),
  set: on('text', text, (r) => r.options(3, 'NX', 'XX', 'GET', 'KEEPTTL', comparison(r), ...expiries(r))),
  getex: on('text', (r) => r.options(2, 'PERSIST', ...expiries(r))),
  setex: on('text', (r) => duration(r, 1), text),
  psetex: on('text', (r) => duration(r, 1000), text),
  mget: (r) => r.some(1, 4, () => someString(r)),
  setrange: on('text', (r) => r.pick([r.int(-1, 40), r.int(0, 5), EDGE_INTEGERS[0]]), text),
  lcs: (r) => [
    keysOf(r, 'string', 2, 2),
    r.options(3, 'LEN', 'IDX', 'IDX', 'WITHMATCHLEN', ['MINMATCHLEN', integer(r, 3)]),
  ],
  ...each('incr decr', on('counter')),
  ...each('incrby decrby', on('counter', integer)),
  incrbyfloat: on('counter', float),

  ...each('del unlink exists touch', (r) => r.some(1, 2, () => anyKey(r))),
  ...each('type ttl pttl expiretime pexpiretime persist', on('any')),
  ...each('rename renamenx', on('any', anyKey)),
  ...each('dbsize randomkey', () => []),
  ...each('flushdb flushall', (r) => r.options(1, 'SYNC', 'ASYNC')),
  expire: expireIn(1),
  pexpire: expireIn(1000),
  expireat: expireAt(1),
  pexpireat: expireAt(1000),
  move: on('any', database),
  copy: on('any', anyKey, (r) => r.options(2, 'REPLACE', ['DB', database(r)])),
  swapdb: (r) => [database(r), database(r)],
  keys: (r) => [pattern(r)],
  scan: (r) => [0, scanOptions(r), r.maybe('TYPE', r.pick(['string', 'LIST', 'set', 'hash', 'nothing']))],
  object: (r) => [r.pick(['ENCODING', 'REFCOUNT', 'IDLETIME', 'FREQ']), anyKey(r)],

  ...each(
    'hset hmset',
    on('hash', (r) => pairs(r, () => word(r))),
  ),
  ...each('hget hexists hstrlen', on('hash', word)),
  ...each('hdel hmget', on('hash', words)),
  ...each('hlen hkeys hvals hgetall', on('hash')),
  hsetnx: on('hash', word, text),
  hincrby: on('hash', word, integer),
  hincrbyfloat: on('hash', word, float),
  hrandfield: on('hash', (r) => r.maybe(r.int(-4, 6), r.maybe('WITHVALUES'))),
  hscan: on(
    'hash',
    () => 0,
    scanOptions,
    (r) => r.maybe('NOVALUES'),
  ),

  ...each('lpush rpush lpushx rpushx', on('list', members)),
  ...each(
    'lpop rpop',
    on('list', (r) => r.maybe(count(r))),
  ),
  ...each('lrange ltrim', on('list', integer, integer)),
  ...each(
    'lset lrem',
    on('list', (r) => integer(r, 3), member),
  ),
  ...each('blpop brpop', (r) => [keysOf(r, 'list'), TIMEOUT]),
  llen: on('list'),
  lindex: on('list', integer),
  linsert: on('list', (r) => r.pick(['BEFORE', 'AFTER']), member, member),
  lpos: on('list', member, (r) => r.options(3, ['RANK', r.int(-3, 3)], ['COUNT', count(r)], ['MAXLEN', count(r)])),
  rpoplpush: on('list', another('list')),
  brpoplpush: on('list', another('list'), () => TIMEOUT),
  lmove: on('list', another('list'), side, side),
  blmove: on('list', another('list'), side, side, () => TIMEOUT),
  lmpop: (r) => [countedKeys(r, 'list'), side(r), r.maybe('COUNT', count(r))],
  blmpop: (r) => [TIMEOUT, generators.lmpop(r)],

  ...each('sadd srem smismember', on('set', members)),
  ...each('scard smembers', on('set')),
  ...each('sinter sunion sdiff', (r) => keysOf(r, 'set')),
  ...each('sinterstore sunionstore sdiffstore', (r) => keysOf(r, 'set', 2, 4)),
  sismember: on('set', member),
  smove: on('set', another('set'), member),
  spop: on('set', (r) => r.maybe(count(r))),
  srandmember: on('set', (r) => r.maybe(r.int(-4, 6))),
  sintercard: (r) => [countedKeys(r, 'set'), r.maybe('LIMIT', count(r))],
  sscan: on('set', () => 0, scanOptions),

  setbit: on(
    'bits',
    (r) => r.int(-1, 150),
    (r) => r.int(0, 1),
  ),
  getbit: on('text', (r) => integer(r, 70)),
  bitcount: on('text', bitRange),
  bitpos: on('text', (r) => r.int(0, 1), bitRange),
  bitop: (r) => [
    r.pick(['AND', 'OR', 'XOR', 'NOT', 'DIFF', 'DIFF1', 'ANDOR', 'ONE']),
    keyOf(r, 'bits'),
    r.some(1, 3, () => someString(r)),
  ],
  bitfield: on('bits', (r) => r.some(0, 4, () => bitOperation(r))),
  bitfield_ro: on('text', (r) => r.some(0, 3, () => (r.chance(0.9) ? ['GET', bitField(r)] : bitOperation(r)))),

  pfadd: on('hll', (r) => r.some(0, r.pick([2, 2, 200]), () => r.int(0, 5000))),
  ...each('pfcount pfmerge', (r) => keysOf(r, 'hll')),
  pfdebug: (r) => [r.pick(['DECODE', 'ENCODING', 'ENCODING', 'DECODE', 'TODENSE', 'GETREG']), keyOf(r, 'hll')],
  pfselftest: () => [],

  sort: (r) => sort(r, true),
  sort_ro: (r) => sort(r, false),
};

export const views = {
  ...each('keys hkeys hvals smembers sinter sunion sdiff', 'sorted'),
  ...each('scan sscan hscan', 'scan'),
  ...each('ttl pttl expiretime pexpiretime', 'rough'),
  ...each('randomkey object hrandfield srandmember spop', 'shape'),
  hgetall: 'pairs',
};

export const seeds = (size) => [
  ['MSET', 'string:0', 'abcabcabca', 'string:1', 'cab'.repeat(size), 'string:2', ''],
  ['MSET', 'counter:0', 10, 'counter:1', '9007199254740990', 'counter:2', -3],
  ['INCR', 'counter:0'],
  ['PEXPIREAT', 'counter:0', FAR_SECONDS * 1000],
  ['HSET', 'hash:0', 'a', 1, 'b', 'text', 1, 2.5],
  ['HSET', 'hash:1', 'a', 'one', 1, 7, numbered(size, (at) => [`field${at}`, at])],
  ['HSET', 'hash:2', 'c', 3],
  ['EXPIREAT', 'hash:2', FAR_SECONDS],
  ['RPUSH', 'list:0', 'a', 1, 'b', 1, 2, 'a', 1],
  ['RPUSH', 'list:1', numbered(size, (at) => (at * 7) % 5)],
  ['RPUSH', 'list:2', 3],
  ['SADD', 'set:0', 3, 1, 2, -4, 0],
  ['SADD', 'set:1', 'a', 'b', 1, numbered(size, (at) => `member${at}`)],
  ['SADD', 'set:2', numbered(size, (at) => size - at)],
  ['SET', 'bits:0', '\xff\xff\xff'],
  ['SETBIT', 'bits:1', size * 8, 1],
  ['SET', 'bits:2', '\x00\x00\x10\xf0\x0f'],
  ['PFADD', 'hll:0', 'a', 'b', 'c'],
  ['PFADD', 'hll:1', numbered(size * 4, (at) => at)],
  ['PFADD', 'hll:2'],
];
