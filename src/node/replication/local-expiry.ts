import type { Engine } from '../../engine/engine.js';
import type { Cancel } from '../../engine/platform.js';
import type { Change } from '../../engine/unit.js';
import type { Database } from '../../store/database.js';
import { Dict } from '../../store/dict.js';
import type { Bytes } from '../../support/bytes.js';

const BATCH_SIZE = 256;
const SLICE_MS = 4;

interface OwnKeys {
  readonly keys: Dict<undefined>;
  cursor: number;
}

/** Expires the keys that clients wrote to a writable replica. The primary does not know them, so it never will. */
export class LocalExpiry {
  /** A database that is flushed, or replaced by a full sync, takes its entry with it. */
  private readonly byDatabase = new WeakMap<Database, OwnKeys>();
  private stopListening: Cancel | undefined = undefined;

  constructor(private readonly engine: Engine) {}

  /** It goes on when the replica is made read-only again, since the keys stay. */
  start(): void {
    this.stopListening ??= this.engine.unit.changesCommitted.listen((changes) => this.note(changes));
  }

  stop(): void {
    if (this.stopListening === undefined) return;
    this.stopListening();
    this.stopListening = undefined;
    for (const db of this.engine.store.databases) this.byDatabase.delete(db);
  }

  tick(): void {
    const { activeExpiry, platform, store, unit } = this.engine;
    if (this.stopListening === undefined || !activeExpiry.isEnabled || unit.isSuspended) return;
    const deadlineMs = platform.monotonicMs() + SLICE_MS;
    for (const db of store.databases) {
      const own = this.byDatabase.get(db);
      if (own === undefined) continue;
      do this.expireBatch(db, own);
      while (own.cursor !== 0 && platform.monotonicMs() < deadlineMs);
    }
  }

  private note(changes: readonly Change[]): void {
    for (const { dbIndex, key, client } of changes) {
      const db = this.engine.store.databases[dbIndex];
      const isOwn = client?.kind === 'normal' && (db.isExpired(key) || db.expiresAtMs(key) !== undefined);
      if (isOwn && !this.byDatabase.has(db)) this.byDatabase.set(db, { keys: new Dict(), cursor: 0 });
      const keys = this.byDatabase.get(db)?.keys;
      if (keys === undefined) continue;
      const position = keys.find(key);
      if (isOwn && position < 0) keys.append(key);
      else if (!isOwn && position >= 0) keys.removeAt(position);
    }
  }

  private expireBatch(db: Database, own: OwnKeys): void {
    const batch: Bytes[] = [];
    own.cursor = own.keys.scan(own.cursor, BATCH_SIZE, (position) => {
      batch.push(own.keys.keyAt(position));
    });
    // Deleting a key whose time has passed is its expiry, with the event and the log entry of one.
    for (const key of batch) this.engine.dispatcher.runUnit(() => db.isExpired(key) && db.delete(key));
  }
}
