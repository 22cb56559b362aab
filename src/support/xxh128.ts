// The 128-bit form of XXH3, from the same specification.
import {
  avalanche,
  half,
  lanesOf,
  MIXERS,
  mergeLanes,
  mixRun,
  PRIMES_32,
  PRIMES_64,
  secret,
  shifted,
  viewOf,
  word,
  wrap,
} from './xxh3.js';

type Pair = [low: bigint, high: bigint];

const halves = (product: bigint): Pair => [wrap(product), product >> 64n];

function hashUpTo8(input: DataView, length: number): Pair {
  const keyed = (half(input, 0) | (half(input, length - 4) << 32n)) ^ word(secret, 16) ^ word(secret, 24);
  const [low, carried] = halves(keyed * (PRIMES_64[0] + BigInt(length << 2)));
  const high = wrap(carried + (low << 1n));
  return [shifted(wrap(shifted(low ^ (high >> 3n), 35n) * MIXERS[1]), 28n), avalanche(high)];
}

function hashUpTo16(input: DataView, length: number): Pair {
  const last = word(input, length - 8);
  const [low, carried] = halves((word(input, 0) ^ last ^ word(secret, 32) ^ word(secret, 40)) * PRIMES_64[0]);
  const keyed = last ^ word(secret, 48) ^ word(secret, 56);
  const high = wrap(carried + keyed + (keyed & 0xffffffffn) * (PRIMES_32[1] - 1n));
  const swapped = new DataView(new ArrayBuffer(8));
  swapped.setBigUint64(0, high);
  const product = halves((wrap(low + (BigInt(length - 1) << 54n)) ^ word(swapped, 0)) * PRIMES_64[1]);
  return [avalanche(product[0]), avalanche(product[1] + high * PRIMES_64[1])];
}

function hashUpTo240(input: DataView, length: number): Pair {
  let [low, high] = [wrap(BigInt(length) * PRIMES_64[0]), 0n];
  const sumAt = (at: number): bigint => wrap(word(input, at) + word(input, at + 8));
  const mix = (first: number, second: number, secretAt: number): void => {
    low = wrap(low + mixRun(input, first, secretAt)) ^ sumAt(second);
    high = wrap(high + mixRun(input, second, secretAt + 16)) ^ sumAt(first);
  };
  if (length <= 128) for (let at = (length - 1) >> 5; at >= 0; at--) mix(16 * at, length - 16 * (at + 1), 32 * at);
  else {
    for (let at = 0; at < 128; at += 32) mix(at, at + 16, at);
    [low, high] = [avalanche(low), avalanche(high)];
    for (let at = 128; at + 32 <= length; at += 32) mix(at, at + 16, at - 125);
    mix(length - 16, length - 32, 103);
  }
  return [
    avalanche(low + high),
    wrap(-avalanche(low * PRIMES_64[0] + high * PRIMES_64[3] + BigInt(length) * PRIMES_64[1])),
  ];
}

function hashLong(input: DataView, length: number): Pair {
  const lanes = lanesOf(input, length);
  return [
    mergeLanes(lanes, BigInt(length) * PRIMES_64[0], 11),
    mergeLanes(lanes, ~(BigInt(length) * PRIMES_64[1]), 117),
  ];
}

/** The input must have at least four bytes. */
export function xxh128(bytes: Uint8Array): Pair {
  const { length } = bytes;
  if (length <= 16) return (length <= 8 ? hashUpTo8 : hashUpTo16)(viewOf(bytes), length);
  return (length <= 240 ? hashUpTo240 : hashLong)(viewOf(bytes), length);
}
