import type { Bytes } from '../../../support/bytes.js';
import { Account } from '../../memory/account.js';
import type { Ref } from '../../memory/arena.js';
import type { Large } from '../../memory/body.js';
import type { Pin } from '../../memory/page.js';
import { RecordTable } from '../../memory/record-table.js';
import { Leaf } from './leaf.js';
import { SCORE_BYTES } from './order.js';
import { Branch, type TreeNode } from './tree.js';

/** A large sorted set: a record of each member with its score, and a tree that has them in order. */
export class Ranking implements Large {
  readonly account = new Account();
  readonly records: RecordTable = new RecordTable(this.account, (ref) => this.relink(ref));
  root: TreeNode = new Leaf(this);

  scoreAt(position: number): number {
    this.records.open(position);
    return this.openScore;
  }

  /** The member must be new. Whatever stood at the position goes last. */
  insertAt(position: number, member: Bytes, score: number): void {
    this.records.insertAt(position, member, SCORE_BYTES);
    this.link(position, member, score);
    this.account.undo?.record(this, this.removeAt, position, member);
  }

  moveAt(position: number, member: Bytes, score: number): void {
    const oldScore = this.unlink(position, member);
    this.link(position, member, score);
    this.account.undo?.record(this, this.moveAt, position, member, oldScore);
  }

  removeAt(position: number, member: Bytes): void {
    const score = this.unlink(position, member);
    this.records.removeAt(position);
    this.account.undo?.record(this, this.insertAt, position, member, score);
  }

  freeze(pin: Pin): Ranking {
    const copy = new Ranking();
    this.records.freezeInto(copy.records, pin);
    return copy;
  }

  private get openScore(): number {
    return this.records.page.view.getFloat64(this.records.at, true);
  }

  private link(position: number, member: Bytes, score: number): void {
    const { records, root } = this;
    records.open(position);
    records.page.own();
    records.page.view.setFloat64(records.at, score, true);
    const isLast = root.insert(score, member, records.refAt(position));
    if (root.isFull) this.root = Branch.above(root, isLast);
  }

  /** Gives the score. */
  private unlink(position: number, member: Bytes): number {
    const { root } = this;
    const score = this.scoreAt(position);
    root.remove(score, member);
    if (root instanceof Branch) this.root = root.onlyChild ?? root;
    return score;
  }

  private relink(ref: Ref): void {
    this.records.openRef(ref);
    this.root.relink(this.openScore, this.records.key, ref);
  }
}
