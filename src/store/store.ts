import type { Bytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { Database } from './database.js';
import { Account } from './memory/account.js';
import { Recency } from './recency.js';
import type { UndoLog } from './undo-log.js';

/** What the store needs from the unit of work that is using it. */
export interface StoreHost {
  /** The same for the whole unit. */
  readonly nowMs: number;
  onExpired(db: Database, key: Bytes): void;
  onCreated(db: Database, key: Bytes): void;
}

/** All databases of one instance. */
export class Store {
  readonly databases: Database[];
  readonly recency: Recency;
  readonly account = new Account();
  /** When false, as on a replica, an expired key looks absent but stays until something deletes it. */
  deletesExpired = true;
  /** True while a log or a primary's stream is replayed: whoever wrote it has already decided what expired. */
  ignoresExpiry = false;
  /** Sees every key that is looked up or written. */
  onAccess: ((db: Database, key: Bytes) => void) | undefined = undefined;

  constructor(
    readonly host: StoreHost,
    databaseCount: number,
    random: () => number,
  ) {
    this.recency = new Recency(random);
    this.databases = Array.from({ length: databaseCount }, (_, index) => new Database(this, index));
    for (const db of this.databases) db.account.moveTo(this.account);
  }

  /** The memory of all keys and values, without the indexes over them. */
  get usedBytes(): number {
    return this.account.dataBytes;
  }

  /** Whether any hash holds a field with an expiry. */
  get hasFieldExpiry(): boolean {
    return this.databases.some((db) => db.fieldExpiryCount > 0);
  }

  /** Set only while a unit may be rolled back. */
  get undo(): UndoLog | undefined {
    return this.account.undoLog;
  }

  set undo(log: UndoLog | undefined) {
    this.account.undoLog = log;
  }

  isPast(atMs: Int64): boolean {
    return !this.ignoresExpiry && atMs < this.host.nowMs;
  }

  /** Takes O(1): the old database stays whole for a rollback or a running snapshot. */
  flush(index: number): void {
    this.install(new Database(this, index));
  }

  swap(first: number, second: number): void {
    const { databases } = this;
    [databases[first], databases[second]] = [databases[second], databases[first]];
    databases[first].index = first;
    databases[second].index = second;
    this.undo?.record(this, this.swap, first, second);
  }

  private install(db: Database): void {
    const old = this.databases[db.index];
    this.databases[db.index] = db;
    old.account.moveTo(undefined);
    db.account.moveTo(this.account);
    this.undo?.record(this, this.install, old);
  }
}
