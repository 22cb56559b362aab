import { integer, keyOf, numbered, word } from './values.js';

const LARGEST = '18446744073709551615';
const ODD_IDS = ['0', '0-0', '-', '+', '007', `3-${LARGEST}`, '9007199254740993-1', `${LARGEST}-${LARGEST}`, '1-2-3'];

const key = (r) => keyOf(r, 'stream');
const group = (r) => r.pick(['g', 'g', 'g', 'h']);
const consumer = (r) => r.pick(['ann', 'bob', 'cy']);
const id = (r) => (r.chance(0.93) ? `${r.int(1, 5)}-${r.int(0, 3)}` : r.pick(ODD_IDS));
const ids = (r) => r.some(1, 4, () => id(r));
const bound = (r, edge) => (r.chance(0.4) ? edge : (r.chance(0.3) ? '(' : '') + (r.chance(0.8) ? id(r) : r.int(0, 6)));
const count = (r) => (r.chance(0.9) ? r.int(0, 4) : integer(r));
/** Nothing may depend on how long the run takes: an entry is idle enough at once, or only if it is set back. */
const minIdle = (r) => r.pick([0, 0, -1, 86_400_000]);
const position = (r) => [r.pick(['$', 0, id(r)]), r.maybe('ENTRIESREAD', r.int(-2, 9))];

const policy = (r) => r.pick(['KEEPREF', 'DELREF', 'DELREF', 'ACKED', 'ACKED', []]);
const counted = (r, items = ids(r)) => ['IDS', r.chance(0.95) ? items.length : r.int(0, 5), items];
const name = (r) => (r.chance(0.95) ? r.pick(['p', 'q']) : '');

function trimming(r) {
  const threshold = r.chance(0.5) ? ['MAXLEN', r.pick([r.int(-1, 8), r.int(0, 700)])] : ['MINID', id(r)];
  const mark = r.pick(['~', '~', '=', []]);
  return [
    threshold[0],
    mark,
    threshold[1],
    r.chance(0.3) ? ['LIMIT', r.pick([0, 3, 150])] : [],
    r.chance(0.3) ? policy(r) : [],
  ];
}

function streams(r, makeId) {
  const keys = r.some(1, 2, () => key(r));
  return [r.maybe('COUNT', count(r)), r.chance(0.1) ? ['BLOCK', 1] : [], 'STREAMS', keys, keys.map(makeId)];
}

const claimOptions = (r) =>
  r.options(
    3,
    'FORCE',
    'JUSTID',
    ['TIME', 1000],
    ['IDLE', 0],
    ['RETRYCOUNT', r.pick([-1, 0, 7, '9007199254740991'])],
    ['LASTID', id(r)],
  );

export const generators = {
  xadd: (r) => [
    key(r),
    r.chance(0.1) ? 'NOMKSTREAM' : [],
    r.chance(0.3) ? trimming(r) : [],
    // With an id of its own, this is always refused. What it does with `*` depends on the time.
    r.chance(0.05)
      ? r.pick([
          ['IDMP', name(r), name(r)],
          ['IDMPAUTO', name(r)],
        ])
      : [],
    r.chance(0.7) ? `${r.pick([4, 5, 5])}-*` : id(r),
    r.some(1, 2, () => [word(r), word(r)]),
  ],
  xtrim: (r) => [key(r), trimming(r)],
  xdel: (r) => [key(r), ids(r)],
  xdelex: (r) => [key(r), policy(r), counted(r)],
  xackdel: (r) => [key(r), group(r), policy(r), counted(r)],
  xnack: (r) => [
    [key(r), group(r), r.pick(['SILENT', 'FAIL', 'FATAL']), counted(r)],
    r.options(2, 'FORCE', ['RETRYCOUNT', r.int(-1, 7)]),
  ],
  xcfgset: (r) => [
    key(r),
    r.options(2, ['IDMP-DURATION', r.pick([0, 100, 500])], ['IDMP-MAXSIZE', r.pick([0, 1, 100])]),
  ],
  // Both servers forget such an old entry's message, but Redis only at its next tick. So no message comes twice.
  xidmprecord: (r) => [key(r), name(r), r.int(1, 1e9), id(r)],
  xlen: (r) => [key(r)],
  xrange: (r) => [key(r), bound(r, '-'), bound(r, '+'), r.maybe('COUNT', count(r))],
  xrevrange: (r) => [key(r), bound(r, '+'), bound(r, '-'), r.maybe('COUNT', count(r))],
  xsetid: (r) => [key(r), id(r), r.options(2, ['ENTRIESADDED', r.int(-1, 20)], ['MAXDELETEDID', id(r)])],
  xread: (r) => streams(r, () => r.pick([id(r), id(r), id(r), 0, '$', '+'])),
  xreadgroup: (r) => [
    ['GROUP', group(r), consumer(r)],
    r.chance(0.2) ? 'NOACK' : [],
    r.chance(0.3) ? ['CLAIM', minIdle(r)] : [],
    streams(r, () => r.pick(['>', '>', '>', 0, id(r)])),
  ],
  xack: (r) => [key(r), group(r), ids(r)],
  xpending: (r) => [
    [key(r), group(r)],
    r.maybe(r.maybe('IDLE', minIdle(r)), bound(r, '-'), bound(r, '+'), count(r), r.maybe(consumer(r))),
  ],
  xclaim: (r) => [key(r), group(r), consumer(r), minIdle(r), ids(r), claimOptions(r)],
  xautoclaim: (r) => [
    [key(r), group(r), consumer(r), minIdle(r), bound(r, '-')],
    r.options(2, 'JUSTID', ['COUNT', r.int(0, 4)]),
  ],
  xgroup: (r) =>
    r.pick([
      ['CREATE', key(r), group(r), position(r), r.maybe('MKSTREAM')],
      ['CREATE', key(r), group(r), 0],
      ['SETID', key(r), group(r), position(r)],
      ['DESTROY', key(r), 'h'],
      [r.pick(['CREATECONSUMER', 'DELCONSUMER']), key(r), group(r), consumer(r)],
    ]),
  xinfo: (r) =>
    r.pick([
      ['STREAM', key(r), r.maybe('FULL', r.maybe('COUNT', count(r)))],
      ['GROUPS', key(r)],
      ['CONSUMERS', key(r), group(r)],
    ]),
};

export const views = { xpending: 'timeless', xinfo: 'timeless', xreadgroup: 'timeless' };

export const seeds = (size) => [
  ...numbered(8, (at) => ['XADD', 'stream:0', `${1 + (at >> 1)}-${at % 2}`, 'n', at]),
  ...numbered(size, (at) => [
    'XADD',
    'stream:1',
    `${1 + Math.floor((at * 4) / size)}-*`,
    at % 9 ? 'n' : 'm',
    'v'.repeat(at % 90),
  ]),
  ['XGROUP', 'CREATE', 'stream:0', 'g', 0],
  ['XGROUP', 'CREATE', 'stream:1', 'g', 0],
  ['XGROUP', 'CREATE', 'stream:2', 'g', '$', 'MKSTREAM'],
  ['XREADGROUP', 'GROUP', 'g', 'ann', 'COUNT', 3, 'STREAMS', 'stream:0', 'stream:1', '>', '>'],
];
