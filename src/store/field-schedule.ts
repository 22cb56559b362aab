import type { Bytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import type { Account } from './memory/account.js';
import { BEFORE_ALL_MEMBERS } from './types/sorted-set/order.js';
import { Ranking } from './types/sorted-set/ranking.js';

/** The keys of one database that hold a field with an expiry, in the order of their earliest times. */
export class FieldSchedule {
  /** Made for the first such key. */
  private ranking: Ranking | undefined = undefined;

  constructor(private readonly account: Account) {}

  get size(): number {
    return this.ranking?.records.size ?? 0;
  }

  has(key: Bytes): boolean {
    return this.ranking !== undefined && this.ranking.records.find(key) >= 0;
  }

  set(key: Bytes, atMs: Int64 | undefined): void {
    const ranking = this.ranking ?? this.open();
    const position = ranking.records.find(key);
    if (atMs === undefined) {
      if (position >= 0) ranking.removeAt(position, key);
    } else if (position >= 0) ranking.moveAt(position, key, Number(atMs));
    else ranking.insertAt(this.size, key, Number(atMs));
  }

  /** The first keys, up to `most`, that hold a field whose time lies before `nowMs`. */
  due(nowMs: number, most: number): Bytes[] {
    const keys: Bytes[] = [];
    const root = this.ranking?.root;
    root?.collect(0, Math.min(most, root.rankOf(nowMs, BEFORE_ALL_MEMBERS)), keys);
    return keys;
  }

  private open(): Ranking {
    this.ranking = new Ranking();
    this.ranking.account.moveTo(this.account);
    return this.ranking;
  }
}
