import type { Bytes } from '../../../support/bytes.js';
import { addInt64 } from '../../../support/integers.js';

/** A number while that is exact, and a bigint only beyond. So `<` and `===` work on any two. */
export type WideInteger = number | bigint;

export const UINT64_MAX: bigint = 2n ** 64n - 1n;

export function narrow(value: bigint): WideInteger {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

export function plus(left: WideInteger, right: WideInteger): WideInteger {
  if (typeof left === 'number' && typeof right === 'number' && Number.isSafeInteger(left + right)) return left + right;
  return narrow(BigInt(left) + BigInt(right));
}

export const minus = (left: WideInteger, right: WideInteger): WideInteger => plus(left, -right);

/** A counter that a client has set to the largest integer stays there. */
export const countUp = (count: WideInteger): WideInteger => addInt64(count, 1) ?? count;

/** Two unsigned 64-bit integers. */
export class StreamId {
  constructor(
    readonly ms: WideInteger,
    readonly sequence: WideInteger,
  ) {}

  get isZero(): boolean {
    return this.ms === 0 && this.sequence === 0;
  }

  isBefore(other: StreamId): boolean {
    return this.ms < other.ms || (this.ms === other.ms && this.sequence < other.sequence);
  }

  equals(other: StreamId): boolean {
    return this.ms === other.ms && this.sequence === other.sequence;
  }

  /** Undefined for the largest id. */
  next(): StreamId | undefined {
    if (this.sequence !== UINT64_MAX) return new StreamId(this.ms, plus(this.sequence, 1));
    return this.ms === UINT64_MAX ? undefined : new StreamId(plus(this.ms, 1), 0);
  }

  /** Undefined for 0-0. */
  previous(): StreamId | undefined {
    if (this.sequence !== 0) return new StreamId(this.ms, minus(this.sequence, 1));
    return this.ms === 0 ? undefined : new StreamId(minus(this.ms, 1), UINT64_MAX);
  }

  toString(): Bytes {
    return `${this.ms}-${this.sequence}`;
  }
}

export const ZERO_ID: StreamId = new StreamId(0, 0);
export const LARGEST_ID: StreamId = new StreamId(UINT64_MAX, UINT64_MAX);

export interface Identified {
  readonly id: StreamId;
}

/** How many of the items, which are in order, come before the id. */
export function countBefore(items: readonly Identified[], id: StreamId): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle].id.isBefore(id)) low = middle + 1;
    else high = middle;
  }
  return low;
}
