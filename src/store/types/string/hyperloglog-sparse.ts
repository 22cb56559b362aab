// The sparse form of a HyperLogLog is a row of runs of equal registers:
// 00llllll is up to 64 zeros, 01llllll llllllll up to 16,384 zeros, and 1rrrrrll up to 4 ranks of at most 32.
import type { Bytes } from '../../../support/bytes.js';
import type { StringValue } from './string.js';

export const HEADER_BYTES = 16;

const RANKED = 0x80;
const LONG_ZEROS = 0x40;
const LONGEST_SHORT_ZEROS = 64;
const LONGEST_RANKED_RUN = 4;
const HIGHEST_RANK = 32;
/** How far Redis looks for runs to join after a change. The same reach gives the same bytes. */
const JOIN_STEPS = 5;

export type Raise = 'raised' | 'unchanged' | 'corrupt' | 'needs-dense';

const widthOf = (code: number): number => ((code & (RANKED | LONG_ZEROS)) === LONG_ZEROS ? 2 : 1);
const rankOf = (code: number): number => (code & RANKED ? ((code >>> 2) & 31) + 1 : 0);

function spanAt(bytes: Uint8Array, at: number): number {
  const code = bytes[at];
  if (code & RANKED) return (code & 3) + 1;
  return (code & LONG_ZEROS ? ((code & 63) << 8) | bytes[at + 1] : code) + 1;
}

export function encodeRun(rank: number, span: number): Bytes {
  if (span === 0) return '';
  if (rank > 0) return String.fromCharCode(RANKED | ((rank - 1) << 2) | (span - 1));
  if (span <= LONGEST_SHORT_ZEROS) return String.fromCharCode(span - 1);
  return String.fromCharCode(LONG_ZEROS | ((span - 1) >>> 8), (span - 1) & 255);
}

/** Gives the number of registers that the runs cover. */
export function forEachRun(
  bytes: Uint8Array,
  visit: (rank: number, first: number, span: number, width: number) => void,
): number {
  let first = 0;
  for (let at = HEADER_BYTES; at < bytes.length; at += widthOf(bytes[at])) {
    const span = spanAt(bytes, at);
    visit(rankOf(bytes[at]), first, span, widthOf(bytes[at]));
    first += span;
  }
  return first;
}

/** Splits the run that holds the register, if the rank is higher and the result stays within `maxBytes`. */
export function raiseSparse(value: StringValue, register: number, rank: number, maxBytes: number): Raise {
  if (rank > HIGHEST_RANK) return 'needs-dense';
  const storage = value.view();
  const size = storage.length;
  let first = 0;
  for (let at = HEADER_BYTES, previous = at; at < size; previous = at, at += widthOf(storage[at])) {
    const span = spanAt(storage, at);
    first += span;
    if (first <= register) continue;
    const oldRank = rankOf(storage[at]);
    if (oldRank >= rank) return 'unchanged';
    const after = first - register - 1;
    const runs = encodeRun(oldRank, span - after - 1) + encodeRun(rank, 1) + encodeRun(oldRank, after);
    const width = widthOf(storage[at]);
    if (runs.length > width && size + runs.length - width > maxBytes) return 'needs-dense';
    value.splice(at, Math.min(width, size - at), runs);
    joinRuns(value, previous);
    return 'raised';
  }
  return 'corrupt';
}

function joinRuns(value: StringValue, start: number): void {
  for (let at = start, step = 0; step < JOIN_STEPS && at + 1 < value.size; step++) {
    const storage = value.view();
    const rank = rankOf(storage[at]);
    const span = spanAt(storage, at) + spanAt(storage, at + 1);
    const canJoin = rank > 0 && rank === rankOf(storage[at + 1]) && span <= LONGEST_RANKED_RUN;
    if (canJoin) value.splice(at, 2, encodeRun(rank, span));
    else at += widthOf(storage[at]);
  }
}
