import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import { Container, sizeOfBytes, type ValueType } from '../../value.js';
import { type Entries, ScoreTree } from './tree.js';

/** Up to this size the tree is one short leaf, and searching it is quicker and smaller than a Dict. */
const LARGEST_UNINDEXED_SIZE = 16;
const LARGEST_COMPACT_SIZE = 128;
const LONGEST_COMPACT_MEMBER = 64;
const ENTRY_BYTES = 64;

const fitsList = (size: number, member: Bytes): boolean =>
  size <= LARGEST_COMPACT_SIZE && member.length <= LONGEST_COMPACT_MEMBER;

export type ScorePositions = Pick<Dict<number>, 'size' | 'find' | 'keyAt' | 'valueAt' | 'scan'>;

/** Members in the order of their scores, and of their bytes where scores are equal. Ranks count from 0. */
export class SortedSetValue extends Container {
  private tree = new ScoreTree();
  private isListLike = true;
  private index: Dict<number> | undefined = undefined;

  get type(): ValueType {
    return 'zset';
  }

  get size(): number {
    return this.tree.size;
  }

  /** Whether Redis would still keep it as a plain list, which shows in a few replies. Once outgrown, it never is. */
  get isCompact(): boolean {
    return this.isListLike;
  }

  get encoding(): string {
    return this.isListLike ? 'listpack' : 'skiplist';
  }

  /** Members and scores in no particular order, for scans and random picks. It is valid until the next change. */
  get positions(): ScorePositions {
    return this.index ?? this.toDict();
  }

  scoreOf(member: Bytes): number | undefined {
    return this.index === undefined ? this.tree.findInLeaf(member) : this.index.get(member);
  }

  /** How many entries sort before this pair, which need not be in the set. */
  rankOf(score: number, member: Bytes): number {
    return this.tree.rankOf(score, member);
  }

  /** How many entries have a lower score, or with `countsEqual` no higher one. */
  countBelow(score: number, countsEqual: boolean): number {
    return this.tree.countBelow(score, countsEqual);
  }

  /** The members with ranks from `start` up to, but not including, `end`, which is at most the size. */
  members(start = 0, end: number = this.size): Bytes[] {
    const members: Bytes[] = [];
    this.tree.collect(start, end, members, undefined);
    return members;
  }

  /** `members`, with their scores. */
  entries(start = 0, end: number = this.size): Entries {
    const entries: Entries = { members: [], scores: [] };
    this.tree.collect(start, end, entries.members, entries.scores);
    return entries;
  }

  /** Adds a member that is not there yet. */
  add(member: Bytes, score: number): void {
    if (this.isListLike && !fitsList(this.size + 1, member)) this.setListLike(false);
    this.insertAt(this.size, member, this.asKept(score));
    this.undo?.record(this, this.delete, member);
    if (this.index === undefined && this.size > LARGEST_UNINDEXED_SIZE) this.buildIndex();
  }

  /** Changes the score of a member that is there. */
  move(member: Bytes, score: number): void {
    const { index } = this;
    const position = index === undefined ? -1 : index.find(member);
    const oldScore = index === undefined ? this.tree.findInLeaf(member)! : index.valueAt(position);
    // The tree and the index go on sharing one copy of the member.
    const held = index === undefined ? member : index.keyAt(position);
    index?.setValueAt(position, this.asKept(score));
    this.tree = this.tree.without(oldScore, held).with(this.asKept(score), held);
    this.undo?.record(this, this.move, held, oldScore);
  }

  delete(member: Bytes): boolean {
    const { index } = this;
    const position = index === undefined ? -1 : index.find(member);
    if (index !== undefined && position < 0) return false;
    const score = index === undefined ? this.tree.findInLeaf(member) : index.valueAt(position);
    if (score === undefined) return false;
    index?.removeAt(position);
    this.tree = this.tree.without(score, member);
    this.undo?.record(this, this.insertAt, position, member, score);
    this.grow(-ENTRY_BYTES - sizeOfBytes(member));
    return true;
  }

  /** Removes the `entries` with these ranks, and gives them. */
  take(start: number, end: number): Entries {
    const entries = this.entries(start, end);
    // From the last one, so that a leaf never moves an entry that is about to go.
    for (let at = entries.members.length - 1; at >= 0; at--) this.delete(entries.members[at]);
    return entries;
  }

  clone(): SortedSetValue {
    return SortedSetValue.from(this.entries(), this.isListLike);
  }

  /** The members must differ, and may come in any order. */
  static from(
    { members, scores }: Entries,
    startsCompact: boolean = members.length <= LARGEST_COMPACT_SIZE,
  ): SortedSetValue {
    const created = new SortedSetValue();
    created.isListLike = startsCompact;
    for (let at = 0; at < members.length; at++) created.add(members[at], scores[at]);
    return created;
  }

  /** A list has no negative zero. */
  private asKept(score: number): number {
    return this.isListLike && score === 0 ? 0 : score;
  }

  private setListLike(isListLike: boolean): void {
    this.undo?.record(this, this.setListLike, this.isListLike);
    this.isListLike = isListLike;
  }

  private insertAt(position: number, member: Bytes, score: number): void {
    this.index?.restoreAt(position, member, score);
    this.tree = this.tree.with(score, member);
    this.grow(ENTRY_BYTES + sizeOfBytes(member));
  }

  private toDict(): Dict<number> {
    const { members, scores } = this.entries();
    const dict = new Dict<number>();
    for (let at = 0; at < members.length; at++) dict.append(members[at], scores[at]);
    return dict;
  }

  private buildIndex(): void {
    this.index = this.toDict();
    this.undo?.record(this, this.dropIndex);
  }

  private dropIndex(): void {
    this.index = undefined;
  }
}
