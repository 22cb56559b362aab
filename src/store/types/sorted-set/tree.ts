import type { Bytes } from '../../../support/bytes.js';

const MOST_KEYS = 64;
const FEWEST_KEYS = MOST_KEYS / 4;

/** Entries in order, as two arrays of one length. */
export interface Entries {
  readonly members: Bytes[];
  readonly scores: number[];
}

/**
 * A node of a B+tree of (score, member) pairs that counts its entries, so that ranks take O(log n).
 *
 * The keys of a leaf are its entries. Key i of a branch sorts after everything in child i - 1, and after nothing
 * in child i. Scores have an array of their own, in which V8 keeps them unboxed.
 */
export class ScoreTree {
  /** The entries under this node. */
  size: number;

  constructor(
    private scores: number[] = [],
    private members: Bytes[] = [],
    private children: ScoreTree[] | undefined = undefined,
  ) {
    this.size = children === undefined ? members.length : children.reduce((sum, child) => sum + child.size, 0);
  }

  /** Compares every member, so it is only for a tree that is a single leaf. */
  findInLeaf(member: Bytes): number | undefined {
    const { members } = this;
    for (let at = 0; at < members.length; at++) if (members[at] === member) return this.scores[at];
    return undefined;
  }

  /** How many entries sort before this pair, which need not be in the tree. */
  rankOf(score: number, member: Bytes): number {
    if (this.children === undefined) return this.slotFor(score, member);
    const at = this.childFor(score, member);
    return this.sizeBefore(at) + this.children[at].rankOf(score, member);
  }

  /** How many entries have a lower score, or with `countsEqual` no higher one. */
  countBelow(score: number, countsEqual: boolean): number {
    const { scores, children } = this;
    let low = children === undefined ? 0 : 1;
    let high = scores.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (scores[middle] < score || (countsEqual && scores[middle] === score)) low = middle + 1;
      else high = middle;
    }
    return children === undefined ? low : this.sizeBefore(low - 1) + children[low - 1].countBelow(score, countsEqual);
  }

  /** Appends the entries with ranks from `start` up to, but not including, `end`. */
  collect(start: number, end: number, members: Bytes[], scores: number[] | undefined): void {
    const { children } = this;
    if (children === undefined) {
      for (let at = start; at < end; at++) members.push(this.members[at]);
      if (scores !== undefined) for (let at = start; at < end; at++) scores.push(this.scores[at]);
      return;
    }
    for (let at = 0, first = 0; first < end; first += children[at++].size) {
      const child = children[at];
      if (first + child.size <= start) continue;
      child.collect(Math.max(0, start - first), Math.min(child.size, end - first), members, scores);
    }
  }

  /** Adds a pair that is not there yet. Call it on the root, and keep the root that it gives. */
  with(score: number, member: Bytes): ScoreTree {
    this.insert(score, member);
    if (this.members.length <= MOST_KEYS) return this;
    const root = new ScoreTree([this.scores[0]], [this.members[0]], [this]);
    root.splitChild(0);
    return root;
  }

  /** Removes a pair that is there. Call it on the root, and keep the root that it gives. */
  without(score: number, member: Bytes): ScoreTree {
    this.remove(score, member);
    return this.children?.length === 1 ? this.children[0] : this;
  }

  private insert(score: number, member: Bytes): void {
    this.size++;
    if (this.children === undefined) {
      this.insertKey(this.slotFor(score, member), score, member);
      return;
    }
    const at = this.childFor(score, member);
    const child = this.children[at];
    child.insert(score, member);
    if (child.members.length > MOST_KEYS) this.splitChild(at);
  }

  private remove(score: number, member: Bytes): void {
    this.size--;
    if (this.children === undefined) {
      this.removeKey(this.slotFor(score, member));
      return;
    }
    const at = this.childFor(score, member);
    const child = this.children[at];
    child.remove(score, member);
    if (child.members.length < FEWEST_KEYS) this.joinChildren(Math.max(0, at - 1));
  }

  /** The entries under the children before this one, counted from the nearer end. */
  private sizeBefore(position: number): number {
    const children = this.children!;
    const isNearStart = position * 2 < children.length;
    const end = isNearStart ? position : children.length;
    let size = 0;
    for (let at = isNearStart ? 0 : position; at < end; at++) size += children[at].size;
    return isNearStart ? size : this.size - size;
  }

  /** The position of the first key that does not sort before the pair. */
  private slotFor(score: number, member: Bytes): number {
    const { scores, members } = this;
    let low = 0;
    let high = scores.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (scores[middle] < score || (scores[middle] === score && members[middle] < member)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The first key of a branch is never read: whatever sorts before the second one belongs to the first child. */
  private childFor(score: number, member: Bytes): number {
    const { scores, members } = this;
    let low = 1;
    let high = scores.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (scores[middle] < score || (scores[middle] === score && members[middle] <= member)) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  private insertKey(at: number, score: number, member: Bytes): void {
    const { scores, members } = this;
    if (at < scores.length) {
      scores.splice(at, 0, score);
      members.splice(at, 0, member);
    } else {
      scores.push(score);
      members.push(member);
    }
  }

  private removeKey(at: number): void {
    const { scores, members } = this;
    for (let next = at + 1; next < scores.length; next++) {
      scores[next - 1] = scores[next];
      members[next - 1] = members[next];
    }
    scores.pop();
    members.pop();
  }

  private splitChild(at: number): void {
    const left = this.children![at];
    const half = left.members.length >>> 1;
    const right = new ScoreTree(left.scores.slice(half), left.members.slice(half), left.children?.slice(half));
    // Copies, since a shortened array would keep its spare room.
    left.scores = left.scores.slice(0, half);
    left.members = left.members.slice(0, half);
    left.children = left.children?.slice(0, half);
    left.size -= right.size;
    this.children!.splice(at + 1, 0, right);
    this.insertKey(at + 1, right.scores[0], right.members[0]);
  }

  /** Makes one child of two neighbours, or two of equal size if one would be too large. */
  private joinChildren(at: number): void {
    const left = this.children![at];
    const [right] = this.children!.splice(at + 1, 1);
    this.removeKey(at + 1);
    left.scores = left.scores.concat(right.scores);
    left.members = left.members.concat(right.members);
    left.children = left.children?.concat(right.children!);
    left.size += right.size;
    if (left.members.length > MOST_KEYS) this.splitChild(at);
  }
}
