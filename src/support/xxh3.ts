// The 64-bit XXH3 hash with the default secret and no seed, from the xxHash specification.

const SECRET = Buffer.from(
  'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221' +
    'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8' +
    'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb' +
    '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e',
  'hex',
);
export const PRIMES_32: readonly bigint[] = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
export const PRIMES_64: readonly bigint[] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
export const MIXERS: readonly bigint[] = [0x165667919e3779f9n, 0x9fb21c651e98df25n];

const STRIPE_BYTES = 64;
const STRIPES_PER_BLOCK = 16;
const LANES = 8;

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
export const secret: DataView = viewOf(SECRET);

export const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
export const word = (view: DataView, at: number): bigint => view.getBigUint64(at, true);
export const half = (view: DataView, at: number): bigint => BigInt(view.getUint32(at, true));
export const shifted = (value: bigint, bits: bigint): bigint => value ^ (value >> bits);
export const rotated = (value: bigint, bits: bigint): bigint => wrap(value << bits) | (value >> (64n - bits));

function foldedProduct(left: bigint, right: bigint): bigint {
  const product = left * right;
  return wrap(product) ^ (product >> 64n);
}

export const avalanche = (value: bigint): bigint => shifted(wrap(shifted(wrap(value), 37n) * MIXERS[0]), 32n);

const avalancheOfXxh64 = (value: bigint): bigint =>
  shifted(wrap(shifted(wrap(shifted(value, 33n) * PRIMES_64[1]), 29n) * PRIMES_64[2]), 32n);

function hashShort(input: DataView, length: number): bigint {
  if (length === 0) return avalancheOfXxh64(word(secret, 56) ^ word(secret, 64));
  if (length <= 3) {
    const [first, middle, last] = [0, length >> 1, length - 1].map((at) => input.getUint8(at));
    const combined = (last | (length << 8) | (first << 16) | (middle << 24)) >>> 0;
    return avalancheOfXxh64(BigInt(combined) ^ half(secret, 0) ^ half(secret, 4));
  }
  if (length <= 8) {
    const keyed = (half(input, length - 4) | (half(input, 0) << 32n)) ^ word(secret, 8) ^ word(secret, 16);
    const mixed = wrap((keyed ^ rotated(keyed, 49n) ^ rotated(keyed, 24n)) * MIXERS[1]);
    return shifted(wrap((mixed ^ ((mixed >> 35n) + BigInt(length))) * MIXERS[1]), 28n);
  }
  const lowKey = word(secret, 24) ^ word(secret, 32);
  const high = word(input, length - 8) ^ word(secret, 40) ^ word(secret, 48);
  const low = word(input, 0) ^ lowKey;
  const swapped = input.getBigUint64(0) ^ secret.getBigUint64(24) ^ secret.getBigUint64(32);
  return avalanche(BigInt(length) + swapped + high + foldedProduct(low, high));
}

export const mixRun = (input: DataView, at: number, secretAt: number): bigint =>
  foldedProduct(word(input, at) ^ word(secret, secretAt), word(input, at + 8) ^ word(secret, secretAt + 8));

function hashMedium(input: DataView, length: number): bigint {
  const mix = (at: number, secretAt: number): bigint => mixRun(input, at, secretAt);
  let sum = BigInt(length) * PRIMES_64[0];
  if (length <= 128) {
    for (let at = 0; at < length / 2; at += 16) sum += mix(at, 2 * at) + mix(length - 16 - at, 2 * at + 16);
    return avalanche(sum);
  }
  for (let at = 0; at < 128; at += 16) sum += mix(at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= length; at += 16) sum += mix(at, at - 125);
  return avalanche(sum + mix(length - 16, 119));
}

function accumulate(lanes: BigUint64Array, input: DataView, at: number, secretAt: number): void {
  for (let lane = 0; lane < LANES; lane++) {
    const value = word(input, at + 8 * lane);
    const keyed = wrap(value ^ word(secret, secretAt + 8 * lane));
    lanes[lane ^ 1] = wrap(lanes[lane ^ 1] + value);
    lanes[lane] = wrap(lanes[lane] + wrap(keyed & 0xffffffffn) * wrap(keyed >> 32n));
  }
}

export function lanesOf(input: DataView, length: number): BigUint64Array {
  const [first, second, third, fourth, fifth] = PRIMES_64;
  const lanes = BigUint64Array.of(PRIMES_32[2], first, second, third, fourth, PRIMES_32[1], fifth, PRIMES_32[0]);
  for (let stripe = 0; (stripe + 1) * STRIPE_BYTES < length; stripe++) {
    accumulate(lanes, input, stripe * STRIPE_BYTES, 8 * (stripe % STRIPES_PER_BLOCK));
    if ((stripe + 1) % STRIPES_PER_BLOCK > 0) continue;
    for (let lane = 0; lane < LANES; lane++) {
      lanes[lane] = (shifted(lanes[lane], 47n) ^ word(secret, 128 + 8 * lane)) * PRIMES_32[0];
    }
  }
  accumulate(lanes, input, length - STRIPE_BYTES, 121);
  return lanes;
}

export function mergeLanes(lanes: BigUint64Array, start: bigint, secretAt: number): bigint {
  let sum = start;
  for (let lane = 0; lane < LANES; lane += 2) {
    sum += foldedProduct(
      lanes[lane] ^ word(secret, secretAt + 8 * lane),
      lanes[lane + 1] ^ word(secret, secretAt + 8 + 8 * lane),
    );
  }
  return avalanche(sum);
}

const hashLong = (input: DataView, length: number): bigint =>
  mergeLanes(lanesOf(input, length), BigInt(length) * PRIMES_64[0], 11);

export function xxh3(bytes: Uint8Array): bigint {
  const { length } = bytes;
  return (length <= 16 ? hashShort : length <= 240 ? hashMedium : hashLong)(viewOf(bytes), length);
}
