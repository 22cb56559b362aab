// The 128-bit XXH3 hash, with no seed, from its specification.
const SECRET = Buffer.from(
  'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221' +
    'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8' +
    'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb' +
    '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e',
  'hex',
);

const PRIME32 = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
const PRIME64 = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
const MIX_PRIMES = [0x165667919e3779f9n, 0x9fb21c651e98df25n];
const STRIPE_BYTES = 64;
const STRIPES_PER_BLOCK = 16;
const LAST_SECRET_STRIPE = SECRET.length - STRIPE_BYTES;

type Pair = [low: bigint, high: bigint];

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const low32 = (value: bigint): bigint => value & 0xffffffffn;
const xorShift = (value: bigint, by: bigint): bigint => value ^ (value >> by);
const secretAt = (at: number): bigint => SECRET.readBigUInt64LE(at);
const avalanche = (value: bigint): bigint => xorShift(wrap(xorShift(wrap(value), 37n) * MIX_PRIMES[0]), 32n);
const halves = (product: bigint): Pair => [wrap(product), product >> 64n];

function mix(first: bigint, second: bigint, secretOffset: number): bigint {
  const [low, high] = halves((first ^ secretAt(secretOffset)) * (second ^ secretAt(secretOffset + 8)));
  return low ^ high;
}

function hashUpTo8(input: Buffer): Pair {
  const { length } = input;
  const joined = BigInt(input.readUInt32LE(0)) | (BigInt(input.readUInt32LE(length - 4)) << 32n);
  const [low, carried] = halves((joined ^ secretAt(16) ^ secretAt(24)) * (PRIME64[0] + BigInt(length << 2)));
  const high = wrap(carried + (low << 1n));
  return [xorShift(wrap(xorShift(low ^ (high >> 3n), 35n) * MIX_PRIMES[1]), 28n), avalanche(high)];
}

function hashUpTo16(input: Buffer): Pair {
  const last = input.readBigUInt64LE(input.length - 8);
  const [low, carried] = halves((input.readBigUInt64LE(0) ^ last ^ secretAt(32) ^ secretAt(40)) * PRIME64[0]);
  const keyed = last ^ secretAt(48) ^ secretAt(56);
  const high = wrap(carried + keyed + low32(keyed) * (PRIME32[1] - 1n));
  const swapped = Buffer.allocUnsafe(8);
  swapped.writeBigUInt64BE(high);
  const product = halves((wrap(low + (BigInt(input.length - 1) << 54n)) ^ swapped.readBigUInt64LE()) * PRIME64[1]);
  return [avalanche(product[0]), avalanche(product[1] + high * PRIME64[1])];
}

function hashUpTo240(input: Buffer): Pair {
  const { length } = input;
  let [low, high] = [wrap(BigInt(length) * PRIME64[0]), 0n];
  const mixRuns = (first: number, second: number, secretOffset: number): void => {
    const [a, b, c, d] = [first, first + 8, second, second + 8].map((at) => input.readBigUInt64LE(at));
    low = wrap(low + mix(a, b, secretOffset)) ^ wrap(c + d);
    high = wrap(high + mix(c, d, secretOffset + 16)) ^ wrap(a + b);
  };
  if (length <= 128) for (let at = (length - 1) >> 5; at >= 0; at--) mixRuns(16 * at, length - 16 * (at + 1), 32 * at);
  else {
    for (let at = 0; at < 128; at += 32) mixRuns(at, at + 16, at);
    [low, high] = [avalanche(low), avalanche(high)];
    for (let at = 128; at + 32 <= length; at += 32) mixRuns(at, at + 16, at - 125);
    mixRuns(length - 16, length - 32, 103);
  }
  return [avalanche(low + high), wrap(-avalanche(low * PRIME64[0] + high * PRIME64[3] + BigInt(length) * PRIME64[1]))];
}

function hashLong(input: Buffer): Pair {
  const { length } = input;
  const lanes = BigUint64Array.of(PRIME32[2], ...PRIME64.slice(0, 4), PRIME32[1], PRIME64[4], PRIME32[0]);
  const addStripe = (start: number, secretOffset: number): void => {
    for (let lane = 0; lane < lanes.length; lane++) {
      const value = input.readBigUInt64LE(start + 8 * lane);
      const keyed = value ^ secretAt(secretOffset + 8 * lane);
      lanes[lane ^ 1] += value;
      lanes[lane] += low32(keyed) * (keyed >> 32n);
    }
  };
  for (let stripe = 0; (stripe + 1) * STRIPE_BYTES < length; stripe++) {
    addStripe(stripe * STRIPE_BYTES, 8 * (stripe % STRIPES_PER_BLOCK));
    if ((stripe + 1) % STRIPES_PER_BLOCK !== 0) continue;
    for (let lane = 0; lane < lanes.length; lane++) {
      lanes[lane] = (xorShift(lanes[lane], 47n) ^ secretAt(LAST_SECRET_STRIPE + 8 * lane)) * PRIME32[0];
    }
  }
  addStripe(length - STRIPE_BYTES, LAST_SECRET_STRIPE - 7);
  const merge = (start: bigint, secretOffset: number): bigint =>
    avalanche(
      [0, 2, 4, 6].reduce((sum, lane) => sum + mix(lanes[lane], lanes[lane + 1], secretOffset + 8 * lane), start),
    );
  return [merge(BigInt(length) * PRIME64[0], 11), merge(~(BigInt(length) * PRIME64[1]), LAST_SECRET_STRIPE - 11)];
}

/** The input must have at least four bytes. */
export function xxh128(input: Buffer): Pair {
  if (input.length <= 16) return input.length <= 8 ? hashUpTo8(input) : hashUpTo16(input);
  return input.length <= 240 ? hashUpTo240(input) : hashLong(input);
}
