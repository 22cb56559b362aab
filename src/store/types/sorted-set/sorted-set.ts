import type { Bytes } from '../../../support/bytes.js';
import type { Body } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import { type Positions, scanDown } from '../../memory/positions.js';
import type { Container } from '../../value.js';
import { findEntry, hasRoom, LONGEST_COMPACT_STRING, nameAt, removeEntries } from '../entries.js';
import { AFTER_ALL_MEMBERS, BEFORE_ALL_MEMBERS, type Entries, SCORE_BYTES } from './order.js';
import { collectPacked, entryBytes, insertPacked, movePacked, packedScoreAt, seekPair } from './packed.js';
import { Ranking } from './ranking.js';

const MOST_COMPACT_MEMBERS = 128;
/** A long range is removed or copied this many members at a time, so that they are never all on the heap. */
const BATCH_SIZE = 1024;

/**
 * Members in the order of their scores, and of their bytes where scores are equal. Ranks count from 0. Positions,
 * for scans and random picks, are in no particular order.
 */
export class SortedSetValue implements Container, Positions {
  constructor(public body: Body = new Chunk()) {}

  /** An empty set that Redis would build in its full form from the start. */
  static outgrown(): SortedSetValue {
    const created = new SortedSetValue();
    created.body.markOutgrown();
    return created;
  }

  get type(): 'zset' {
    return 'zset';
  }

  get size(): number {
    return this.ranking?.records.size ?? this.body.count;
  }

  /** Whether Redis would still keep it as a plain list, which shows in a few replies. Once outgrown, it never is. */
  get isCompact(): boolean {
    return this.ranking === undefined && !this.body.isOutgrown;
  }

  get encoding(): string {
    return this.isCompact ? 'listpack' : 'skiplist';
  }

  /** The position of the member, or -1. */
  find(member: Bytes): number {
    return this.ranking?.records.find(member) ?? findEntry(this.body, member, SCORE_BYTES);
  }

  keyAt(position: number): Bytes {
    return this.ranking?.records.keyAt(position) ?? nameAt(this.body, position, SCORE_BYTES);
  }

  scoreAt(position: number): number {
    const { ranking } = this;
    return ranking === undefined ? packedScoreAt(this.body, position) : ranking.scoreAt(position);
  }

  scan(cursor: number, count: number, visit: (position: number) => void): number {
    return this.ranking?.records.scan(cursor, count, visit) ?? scanDown(this.size, 0, this.size, visit);
  }

  scoreOf(member: Bytes): number | undefined {
    const position = this.find(member);
    return position < 0 ? undefined : this.scoreAt(position);
  }

  /** How many entries sort before this pair, which need not be in the set. */
  rankOf(score: number, member: Bytes): number {
    return this.ranking?.root.rankOf(score, member) ?? seekPair(this.body, score, member);
  }

  /** How many entries have a lower score, or with `countsEqual` no higher one. */
  countBelow(score: number, countsEqual: boolean): number {
    return this.rankOf(score, countsEqual ? AFTER_ALL_MEMBERS : BEFORE_ALL_MEMBERS);
  }

  /** The members with ranks from `start` up to, but not including, `end`, which is at most the size. */
  members(start = 0, end: number = this.size): Bytes[] {
    const members: Bytes[] = [];
    this.collect(start, end, members);
    return members;
  }

  /** `members`, with their scores. */
  entries(start = 0, end: number = this.size): Entries {
    const entries: Entries = { members: [], scores: [] };
    this.collect(start, end, entries.members, entries.scores);
    return entries;
  }

  /** Adds a member that is not there yet. */
  add(member: Bytes, score: number, keepsSignOfZero = false): void {
    const { ranking, body } = this;
    const isCompact = body.count < MOST_COMPACT_MEMBERS && member.length <= LONGEST_COMPACT_STRING;
    if (ranking === undefined && hasRoom(body, 1, entryBytes(member), isCompact)) {
      insertPacked(body, member, keepsSignOfZero ? score : this.asKept(score));
    } else (ranking ?? this.unpack()).insertAt(this.size, member, score);
  }

  /** Changes the score of the member that `find` has just found. */
  moveAt(position: number, member: Bytes, score: number): void {
    const { ranking } = this;
    if (ranking === undefined) movePacked(this.body, position, member, this.asKept(score));
    else ranking.moveAt(position, member, score);
  }

  delete(member: Bytes): boolean {
    const position = this.find(member);
    if (position < 0) return false;
    const { ranking } = this;
    if (ranking === undefined) removeEntries(this.body, position, 1, SCORE_BYTES);
    else ranking.removeAt(position, member);
    return true;
  }

  /** Removes the members with ranks from `start` up to, but not including, `end`. */
  removeRange(start: number, end: number): void {
    if (this.ranking === undefined) removeEntries(this.body, start, end - start, SCORE_BYTES);
    else {
      for (let top = end; top > start; top -= BATCH_SIZE) {
        // From the last one, so that a leaf never moves an entry that is about to go.
        for (const member of this.members(Math.max(start, top - BATCH_SIZE), top).reverse()) this.delete(member);
      }
    }
  }

  /** Adds the entries with these ranks to a set that has none of their members, and gives that set. */
  copyRange(start: number, end: number, target: SortedSetValue = new SortedSetValue()): SortedSetValue {
    for (let first = start; first < end; first += BATCH_SIZE) {
      const { members, scores } = this.entries(first, Math.min(end, first + BATCH_SIZE));
      for (let at = 0; at < members.length; at++) target.add(members[at], scores[at]);
    }
    return target;
  }

  /** This set, or a compact copy where Redis would make one of a result. */
  compacted(): SortedSetValue {
    const fits =
      this.size <= MOST_COMPACT_MEMBERS && this.members().every(({ length }) => length <= LONGEST_COMPACT_STRING);
    return fits ? this.copyRange(0, this.size) : this;
  }

  clone(): SortedSetValue {
    if (this.ranking === undefined) return new SortedSetValue(Chunk.copyOf(this.body));
    return this.copyRange(0, this.size, SortedSetValue.outgrown());
  }

  /** Undefined while the set is packed, and then the body is ready for use. */
  private get ranking(): Ranking | undefined {
    return this.body.sync().large as Ranking | undefined;
  }

  private collect(start: number, end: number, members: Bytes[], scores?: number[]): void {
    const { ranking } = this;
    if (ranking === undefined) collectPacked(this.body, start, end, members, scores);
    else ranking.root.collect(start, end, members, scores);
  }

  /** Redis's compact form has no negative zero. */
  private asKept(score: number): number {
    return score === 0 && !this.body.isOutgrown ? 0 : score;
  }

  private unpack(): Ranking {
    const ranking = new Ranking();
    for (let at = 0; at < this.size; at++) ranking.insertAt(at, this.keyAt(at), this.scoreAt(at));
    this.body.unpack(ranking);
    return ranking;
  }
}
