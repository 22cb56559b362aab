// The small pools that generated requests draw on, so that they often meet each other's keys and elements.

/** The prefixes of the keys. Each is meant for one type, but requests stray. */
const KEY_KINDS = ['string', 'counter', 'hash', 'list', 'set', 'bits', 'hll', 'zset', 'geo', 'stream'];

/** `kind:0` to `kind:2` are seeded, and `kind:3` starts out missing. */
export const keyOf = (random, kind) => `${random.chance(0.06) ? random.pick(KEY_KINDS) : kind}:${random.int(0, 3)}`;
export const anyKey = (random) => keyOf(random, random.pick(KEY_KINDS));
export const keysOf = (random, kind, min = 1, max = 3) => random.some(min, max, () => keyOf(random, kind));

export function countedKeys(random, kind) {
  const keys = keysOf(random, kind);
  return [keys.length, keys];
}

const WORDS = ['a', 'b', 'c', 'd', 'ab', 'B', '', '1', '2', '3', '-7', '10', '007', '2.5', 'x\x00\xff\r\n'];
export const word = (random) => random.pick(WORDS);
export const words = (random, min = 1, max = 4) => random.some(min, max, () => word(random));

export const EDGE_INTEGERS = [
  '2147483648',
  '-2147483649',
  '9007199254740991',
  '9007199254740993',
  '-9007199254740992',
  '9223372036854775807',
  '9223372036854775800',
  '-9223372036854775807',
  '-9223372036854775808',
];

/** Mostly near zero, and now and then at the edge of 32, 53 or 64 bits. */
export const integer = (random, reach = 8) =>
  random.chance(0.1) ? random.pick(EDGE_INTEGERS) : random.int(-reach, reach);

export const pattern = (random) =>
  random.pick(['*', '*', 'a*', '?', '*:[01]', '[^a]*', 's*:?', '*[1-3]', '\\a', '', '**', '[', '*t*']);

/** A count that takes in everything, since Redis leaves open what a single step of a scan returns. */
export const scanOptions = (random) => [random.maybe('MATCH', pattern(random)), 'COUNT', 100_000];

/** Makes `count` arguments, or groups of them, from their index. */
export const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The digests of `a`, `c` and the empty string. */
const DIGESTS = ['e6c632b61e964e1f', '8C40219A46B9F81B', '2d06800538d394c2'];

/** A condition of SET or DELEX. */
export const comparison = (random) =>
  random.chance(0.7)
    ? [random.pick(['IFEQ', 'IFEQ', 'IFNE']), word(random)]
    : [random.pick(['IFDEQ', 'IFDNE']), random.pick(DIGESTS)];
