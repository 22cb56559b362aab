import type { Bytes } from '../../../support/bytes.js';

// MurmurHash64A, a public-domain function by Austin Appleby, in 32-bit halves. The seed is part of the format.
const SEED = 0xadc83b19;
const FACTOR_HIGH = 0xc6a4a793 | 0;
const FACTOR_LOW = 0x5bd1e995;
/** The hash shifts right by 47, which leaves this much of the high half to go. */
const SHIFT = 15;

export const INDEX_BITS = 14;
export const RANK_BITS: number = 64 - INDEX_BITS;

/** The high half of a 64-bit value times the factor. The low half is one `Math.imul`. */
function highOfProduct(high: number, low: number): number {
  // The double is within 2^10 of the true product, so taking the exact low half off leaves a whole carry to round to.
  const carry = Math.round(((low >>> 0) * FACTOR_LOW - (Math.imul(low, FACTOR_LOW) >>> 0)) / 2 ** 32);
  return (Math.imul(high, FACTOR_LOW) + Math.imul(low, FACTOR_HIGH) + carry) | 0;
}

/** Up to four bytes, little-endian. */
function wordAt(bytes: Bytes, start: number): number {
  let word = 0;
  for (let at = Math.min(start + 4, bytes.length) - 1; at >= start; at--) word = (word << 8) | bytes.charCodeAt(at);
  return word;
}

const trailingZeros = (word: number): number => 31 - Math.clz32(word & -word);

/** An element's register in the low `INDEX_BITS`, and above them its rank: where the first set bit of the rest is. */
export function registerAndRankOf(element: Bytes): number {
  const { length } = element;
  let high = highOfProduct(0, length);
  let low = Math.imul(length, FACTOR_LOW) ^ SEED;
  for (let at = 0; at < length; at += 8) {
    let blockLow = wordAt(element, at);
    let blockHigh = wordAt(element, at + 4);
    if (at + 8 <= length) {
      blockHigh = highOfProduct(blockHigh, blockLow);
      blockLow = Math.imul(blockLow, FACTOR_LOW) ^ (blockHigh >>> SHIFT);
      blockHigh = highOfProduct(blockHigh, blockLow);
      blockLow = Math.imul(blockLow, FACTOR_LOW);
    }
    high = highOfProduct(high ^ blockHigh, low ^ blockLow);
    low = Math.imul(low ^ blockLow, FACTOR_LOW);
  }
  low ^= high >>> SHIFT;
  high = highOfProduct(high, low);
  low = Math.imul(low, FACTOR_LOW) ^ (high >>> SHIFT);

  const lowRest = low >>> INDEX_BITS;
  const zeros = lowRest !== 0 ? trailingZeros(lowRest) : 32 - INDEX_BITS + (high === 0 ? 32 : trailingZeros(high));
  return ((zeros + 1) << INDEX_BITS) | (low & ((1 << INDEX_BITS) - 1));
}
