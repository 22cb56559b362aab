// A HyperLogLog is a string in Redis's format: "HYLL", its form, three spare bytes, a cached count, then the registers.
import { type Bytes, bytesFromArray } from '../../../support/bytes.js';
import { INT64_MAX, type Int64, narrowToInt64 } from '../../../support/integers.js';
import { INDEX_BITS, RANK_BITS, registerAndRankOf } from './hyperloglog-hash.js';
import { encodeRun, forEachRun, HEADER_BYTES, type Raise, raiseSparse } from './hyperloglog-sparse.js';
import { type AnyString, byteOfString, lengthOfString, type StringValue, viewOfString } from './string.js';

export const REGISTER_COUNT: number = 1 << INDEX_BITS;

const MAGIC = 'HYLL';
const FORM_OFFSET = 4;
const DENSE = 0;
const SPARSE = 1;
const CACHE_OFFSET = 8;
const STALE_OFFSET = 15;
const STALE = 0x80;
const REGISTER_BITS = 6;
const REGISTER_MASK = 63;
const DENSE_BYTES = HEADER_BYTES + (REGISTER_COUNT * REGISTER_BITS) / 8;

export const EMPTY_HYPERLOGLOG: Bytes =
  (MAGIC + String.fromCharCode(SPARSE)).padEnd(HEADER_BYTES, '\0') + encodeRun(0, REGISTER_COUNT);

export const isDense = (value: AnyString): boolean => byteOfString(value, FORM_OFFSET) === DENSE;

/** Checks the header. The runs of a sparse one are checked as they are read. */
export function isHyperLogLog(value: AnyString): boolean {
  for (let at = 0; at < MAGIC.length; at++) if (byteOfString(value, at) !== MAGIC.charCodeAt(at)) return false;
  const length = lengthOfString(value);
  return isDense(value)
    ? length === DENSE_BYTES
    : length >= HEADER_BYTES && byteOfString(value, FORM_OFFSET) === SPARSE;
}

/** Three bytes hold four registers. */
function mergeDense(ranks: Uint8Array, bytes: Uint8Array): void {
  for (let register = 0, at = HEADER_BYTES; register < REGISTER_COUNT; register += 4, at += 3) {
    const four = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
    ranks[register] = larger(ranks[register], four & REGISTER_MASK);
    ranks[register + 1] = larger(ranks[register + 1], (four >>> 6) & REGISTER_MASK);
    ranks[register + 2] = larger(ranks[register + 2], (four >>> 12) & REGISTER_MASK);
    ranks[register + 3] = larger(ranks[register + 3], four >>> 18);
  }
}

/** Without a branch, which random ranks would make the processor mispredict. */
function larger(first: number, second: number): number {
  const difference = first - second;
  return first - (difference & (difference >> 31));
}

/** Gives the value the dense form, with exactly these registers. */
export function writeDense(value: StringValue, ranks: Uint8Array): void {
  const bytes = Buffer.allocUnsafe(DENSE_BYTES - HEADER_BYTES);
  for (let register = 0, at = 0; register < REGISTER_COUNT; register += 4, at += 3) {
    const four =
      ranks[register] | (ranks[register + 1] << 6) | (ranks[register + 2] << 12) | (ranks[register + 3] << 18);
    bytes[at] = four;
    bytes[at + 1] = four >>> 8;
    bytes[at + 2] = four >>> 16;
  }
  value.splice(HEADER_BYTES, value.size - HEADER_BYTES, bytesFromArray(bytes));
  value.setByte(FORM_OFFSET, DENSE);
}

function raiseDense(value: StringValue, register: number, rank: number): Raise {
  const bit = register * REGISTER_BITS;
  const at = HEADER_BYTES + (bit >>> 3);
  const old = ((value.byteAt(at) | (value.byteAt(at + 1) << 8)) >>> (bit & 7)) & REGISTER_MASK;
  if (old >= rank) return 'unchanged';
  const flipped = (old ^ rank) << (bit & 7);
  value.setByte(at, value.byteAt(at) ^ (flipped & 255));
  if (flipped > 255) value.setByte(at + 1, value.byteAt(at + 1) ^ (flipped >>> 8));
  return 'raised';
}

/** Raises each of `ranks` to the value's register. Gives false if the value is corrupt. */
export function mergeInto(ranks: Uint8Array, value: AnyString): boolean {
  const bytes = viewOfString(value);
  if (isDense(value)) {
    mergeDense(ranks, bytes);
    return true;
  }
  const covered = forEachRun(bytes, (rank, first, span) => {
    const end = rank === 0 ? first : Math.min(first + span, REGISTER_COUNT);
    for (let at = first; at < end; at++) ranks[at] = Math.max(ranks[at], rank);
  });
  return covered === REGISTER_COUNT;
}

/** Gives false, and changes nothing, if the value is corrupt. */
export function makeDense(value: StringValue): boolean {
  if (isDense(value)) return true;
  const ranks = new Uint8Array(REGISTER_COUNT);
  if (!mergeInto(ranks, value)) return false;
  writeDense(value, ranks);
  return true;
}

/** Never gives `needs-dense`: it changes the form itself. */
export function raise(value: StringValue, register: number, rank: number, maxSparseBytes: number): Raise {
  const outcome = isDense(value) ? 'needs-dense' : raiseSparse(value, register, rank, maxSparseBytes);
  if (outcome !== 'needs-dense') return outcome;
  return makeDense(value) ? raiseDense(value, register, rank) : 'corrupt';
}

export function addElement(value: StringValue, element: Bytes, maxSparseBytes: number): Raise {
  const both = registerAndRankOf(element);
  return raise(value, both & (REGISTER_COUNT - 1), both >>> INDEX_BITS, maxSparseBytes);
}

export function cachedCount(value: AnyString): Int64 | undefined {
  if (byteOfString(value, STALE_OFFSET) & STALE) return undefined;
  let count = 0;
  for (let at = STALE_OFFSET; at >= CACHE_OFFSET; at--) count = count * 256 + byteOfString(value, at);
  return Number.isSafeInteger(count) ? count : viewOfString(value).readBigInt64LE(CACHE_OFFSET);
}

export function cacheCount(value: StringValue, count: Int64): void {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64LE(BigInt(count));
  value.write(CACHE_OFFSET, bytes.toString('latin1'));
}

export function dropCachedCount(value: StringValue): void {
  value.setByte(STALE_OFFSET, value.byteAt(STALE_OFFSET) | STALE);
}

/** The improved raw estimator of Otmar Ertl, "New cardinality estimation algorithms for HyperLogLog sketches". */
export function estimate(ranks: Uint8Array): Int64 {
  const histogram = new Int32Array(REGISTER_MASK + 1);
  for (let register = 0; register < REGISTER_COUNT; register++) histogram[ranks[register]]++;
  let sum = REGISTER_COUNT * tau(1 - histogram[RANK_BITS + 1] / REGISTER_COUNT);
  for (let rank = RANK_BITS; rank > 0; rank--) sum = (sum + histogram[rank]) / 2;
  sum += REGISTER_COUNT * sigma(histogram[0] / REGISTER_COUNT);
  const count = Math.round(((0.5 / Math.LN2) * REGISTER_COUNT ** 2) / sum);
  return count < INT64_MAX ? narrowToInt64(BigInt(count))! : INT64_MAX;
}

/** Corrects for the share of registers that are still zero. */
function sigma(share: number): number {
  if (share === 1) return Number.POSITIVE_INFINITY;
  let sum = share;
  for (let power = share * share, weight = 1; sum + power * weight !== sum; power *= power, weight *= 2) {
    sum += power * weight;
  }
  return sum;
}

/** Corrects for the registers that are saturated; `share` is that of the others. */
function tau(share: number): number {
  if (share === 0 || share === 1) return 0;
  let sum = 1 - share;
  for (let root = Math.sqrt(share), weight = 0.5; ; root = Math.sqrt(root), weight /= 2) {
    const next = sum - (1 - root) ** 2 * weight;
    if (next === sum) return sum / 3;
    sum = next;
  }
}
