import type { Bytes } from '../../../support/bytes.js';
import type { Ref } from '../../memory/arena.js';

const MOST_CHILDREN = 64;

/** A node of a B+tree of (score, member) pairs that counts its entries, so that ranks take O(log n). */
export interface TreeNode {
  /** The entries under it. */
  readonly size: number;
  /** Its parent must split it before the next insertion. */
  readonly isFull: boolean;
  readonly isThin: boolean;
  /** A pair that sorts after everything before this node, and after nothing in it. */
  readonly firstScore: number;
  readonly firstMember: Bytes;
  /** How many entries sort before this pair, which need not be in the tree. */
  rankOf(score: number, member: Bytes): number;
  /** Appends the entries with ranks from `start` up to, but not including, `end`. */
  collect(start: number, end: number, members: Bytes[], scores?: number[]): void;
  /** Adds a pair that is not there yet. Gives true if it came last. */
  insert(score: number, member: Bytes, ref: Ref): boolean;
  /** Removes a pair that is there. */
  remove(score: number, member: Bytes): void;
  /** Tells a pair that is there where its member has moved to. */
  relink(score: number, member: Bytes, ref: Ref): void;
  /** Gives its upper part away. Scores that only ever rise, as times do, leave little in it. */
  split(isAppending: boolean): TreeNode;
  /** Takes all of its next sibling and gives true, or else evens the two out. */
  absorb(right: this): boolean;
}

/** There is one for about five thousand entries, so it can be an ordinary object. */
export class Branch implements TreeNode {
  size = 0;
  /** Key i sorts after everything in child i - 1, and after nothing in child i. */
  private scores: number[] = [];
  private members: Bytes[] = [];
  /** Those of the children, side by side, since a rank adds them up. */
  private sizes: number[] = [];
  private children: TreeNode[] = [];

  static above(root: TreeNode, isAppending: boolean): Branch {
    const branch = new Branch();
    branch.size = root.size;
    branch.link(0, root);
    branch.splitChild(0, isAppending);
    return branch;
  }

  get isFull(): boolean {
    return this.children.length >= MOST_CHILDREN;
  }

  get isThin(): boolean {
    return this.children.length < MOST_CHILDREN / 4;
  }

  get firstScore(): number {
    return this.scores[0];
  }

  get firstMember(): Bytes {
    return this.members[0];
  }

  get onlyChild(): TreeNode | undefined {
    return this.children.length === 1 ? this.children[0] : undefined;
  }

  rankOf(score: number, member: Bytes): number {
    const at = this.childFor(score, member);
    let rank = this.children[at].rankOf(score, member);
    for (let before = 0; before < at; before++) rank += this.sizes[before];
    return rank;
  }

  collect(start: number, end: number, members: Bytes[], scores?: number[]): void {
    const { sizes } = this;
    for (let at = 0, first = 0; first < end; first += sizes[at++]) {
      if (first + sizes[at] <= start) continue;
      this.children[at].collect(Math.max(0, start - first), Math.min(sizes[at], end - first), members, scores);
    }
  }

  insert(score: number, member: Bytes, ref: Ref): boolean {
    const at = this.childFor(score, member);
    const child = this.children[at];
    const isLast = child.insert(score, member, ref) && at === this.children.length - 1;
    this.size++;
    this.sizes[at]++;
    if (child.isFull) this.splitChild(at, isLast);
    return isLast;
  }

  remove(score: number, member: Bytes): void {
    const at = this.childFor(score, member);
    const child = this.children[at];
    child.remove(score, member);
    this.size--;
    this.sizes[at]--;
    if (child.isThin) this.joinChildren(Math.max(0, at - 1));
  }

  relink(score: number, member: Bytes, ref: Ref): void {
    this.children[this.childFor(score, member)].relink(score, member, ref);
  }

  split(): Branch {
    const right = new Branch();
    this.giveUpperHalf(right);
    return right;
  }

  absorb(right: Branch): boolean {
    this.scores.push(...right.scores);
    this.members.push(...right.members);
    this.sizes.push(...right.sizes);
    this.children.push(...right.children);
    this.size += right.size;
    if (!this.isFull) return true;
    this.giveUpperHalf(right);
    return false;
  }

  /** The first key is not compared: whatever sorts before the second one belongs to the first child. */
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

  private giveUpperHalf(right: Branch): void {
    const half = this.children.length >> 1;
    right.scores = this.scores.splice(half);
    right.members = this.members.splice(half);
    right.sizes = this.sizes.splice(half);
    right.children = this.children.splice(half);
    right.size = right.sizes.reduce((sum, size) => sum + size);
    this.size -= right.size;
  }

  private link(at: number, child: TreeNode): void {
    this.scores.splice(at, 0, child.firstScore);
    this.members.splice(at, 0, child.firstMember);
    this.sizes.splice(at, 0, child.size);
    this.children.splice(at, 0, child);
  }

  private splitChild(at: number, isAppending: boolean): void {
    const left = this.children[at];
    this.link(at + 1, left.split(isAppending));
    this.sizes[at] = left.size;
  }

  private joinChildren(at: number): void {
    const left = this.children[at];
    const [right] = this.children.splice(at + 1, 1);
    for (const parts of [this.scores, this.members, this.sizes]) parts.splice(at + 1, 1);
    if (!left.absorb(right)) this.link(at + 1, right);
    this.sizes[at] = left.size;
  }
}
