import type { Bytes } from '../../../support/bytes.js';
import type { Account } from '../../memory/account.js';
import type { Ref } from '../../memory/arena.js';
import type { RecordTable } from '../../memory/record-table.js';
import type { TreeNode } from './tree.js';

const MOST_PAIRS = 128;
/** Its pairs, and the objects around them. */
const LEAF_BYTES = MOST_PAIRS * 16 + 256;

/** What the leaves of one tree share. */
export interface Forest {
  readonly account: Account;
  /** The members. */
  readonly records: RecordTable;
}

/** A leaf of a sorted set's tree: pairs of a score and the ref of its member, in order. */
export class Leaf implements TreeNode {
  size = 0;
  private readonly pairs = new Float64Array(MOST_PAIRS * 2);

  constructor(private readonly forest: Forest) {
    forest.account.addIndex(LEAF_BYTES);
  }

  get isFull(): boolean {
    return this.size === MOST_PAIRS;
  }

  get isThin(): boolean {
    return this.size < MOST_PAIRS / 4;
  }

  get firstScore(): number {
    return this.pairs[0];
  }

  get firstMember(): Bytes {
    return this.memberAt(0);
  }

  rankOf(score: number, member: Bytes): number {
    const { pairs } = this;
    let low = 0;
    let high = this.size;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const held = pairs[middle * 2];
      if (held < score || (held === score && this.forest.records.compareKey(pairs[middle * 2 + 1] | 0, member) < 0)) {
        low = middle + 1;
      } else high = middle;
    }
    return low;
  }

  collect(start: number, end: number, members: Bytes[], scores?: number[]): void {
    const { records } = this.forest;
    // Neighbours in rank lie far apart, so their cache misses had better overlap.
    for (let rank = start; rank < end; rank++) records.touch(this.pairs[rank * 2 + 1] | 0);
    for (let rank = start; rank < end; rank++) members.push(this.memberAt(rank));
    if (scores !== undefined) for (let rank = start; rank < end; rank++) scores.push(this.pairs[rank * 2]);
  }

  insert(score: number, member: Bytes, ref: Ref): boolean {
    const { pairs, size } = this;
    const rank = this.rankOf(score, member);
    if (rank < size) pairs.copyWithin(rank * 2 + 2, rank * 2, size * 2);
    pairs[rank * 2] = score;
    pairs[rank * 2 + 1] = ref;
    this.size++;
    return rank === size;
  }

  remove(score: number, member: Bytes): void {
    const rank = this.rankOf(score, member);
    this.pairs.copyWithin(rank * 2, rank * 2 + 2, this.size-- * 2);
  }

  relink(score: number, member: Bytes, ref: Ref): void {
    this.pairs[this.rankOf(score, member) * 2 + 1] = ref;
  }

  split(isAppending: boolean): Leaf {
    const right = new Leaf(this.forest);
    this.shiftTo(right, isAppending ? MOST_PAIRS / 8 : MOST_PAIRS / 2);
    return right;
  }

  absorb(right: Leaf): boolean {
    const total = this.size + right.size;
    const fits = total < MOST_PAIRS;
    this.shiftTo(right, this.size - (fits ? total : total >> 1));
    if (fits) this.forest.account.addIndex(-LEAF_BYTES);
    return fits;
  }

  /** Hands the last pairs to the next leaf, or with a negative count takes its first. */
  private shiftTo(right: Leaf, count: number): void {
    const { pairs, size } = this;
    if (count < 0) pairs.set(right.pairs.subarray(0, -count * 2), size * 2);
    right.pairs.copyWithin(Math.max(0, count * 2), Math.max(0, -count * 2), right.size * 2);
    if (count > 0) right.pairs.set(pairs.subarray((size - count) * 2, size * 2));
    this.size -= count;
    right.size += count;
  }

  private memberAt(rank: number): Bytes {
    const { records } = this.forest;
    records.openRef(this.pairs[rank * 2 + 1] | 0);
    return records.key;
  }
}
